package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spanseal/spanseal/internal/cli/review"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
)

// sign writes an admin record in the user's name. A browser that leaves does not cut that short.
func (c *Console) sign(v *visit, write func(context.Context, *retention.Keeper) (eventID string, _ error)) error {
	if v.user.unnamed {
		return &problemError{http.StatusForbidden, "You cannot sign yet", "Your sign-in knows you by an e-mail address, which the ledger keeps only as a pseudonym. " +
			"Ask the console's operator to start it with --fingerprint-key."}
	}
	ctx := context.WithoutCancel(v.r.Context())
	keeper, err := retention.Open(ctx, *c.settings.Writer, query.Finder)
	if err != nil {
		return err
	}
	keeper.By = v.user.Person
	id, err := write(ctx, keeper)
	if err == nil {
		v.log("signed", id)
		_ = c.catchUp(ctx) // The record is stored, and each page tells if reading fails.
	}
	return err
}

// maxHeld is the most actions that a hold names one by one.
const maxHeld = 1000

var errNothing = &problemError{http.StatusNotFound, "No action matches", "Go back, and search again."}

func (c *Console) hold(v *visit) error {
	if c.settings.Writer == nil {
		return errNoSigner
	}
	f, err := v.filter(v.r.URL.Query(), v.user.reviews)
	if err != nil {
		return err
	}
	reason, err := review.Note(v.r.PostFormValue("note"))
	if err != nil {
		return refusal("The hold was not placed", err)
	}
	later := query.Holdable(&f)
	if !later {
		if f, err = c.byID(v.r.Context(), f); err != nil {
			return err
		}
	}
	var id string
	var covered int64
	if err := c.sign(v, func(ctx context.Context, keeper *retention.Keeper) (_ string, err error) {
		id, covered, err = keeper.Hold(ctx, f, reason)
		return id, err
	}); err != nil {
		return err
	}
	return v.render("held", "The hold is placed", struct {
		ID, Reason, Search string
		Covered            int64
		Later              bool
		Organizations      []string
	}{id, reason, address("/search", v.r.URL.Query()), covered, later, f.Organizations})
}

// byID names the actions that meet a filter which no hold can keep.
func (c *Console) byID(ctx context.Context, f ledger.Filter) (ledger.Filter, error) {
	if err := c.catchUp(ctx); err != nil {
		return f, err
	}
	matches, total := c.index.Search(f, query.Order{By: "time"}, 0, maxHeld)
	if total == 0 {
		return f, errNothing
	} else if total > maxHeld {
		return f, refusal("The hold was not placed", fmt.Errorf("a search like this can hold up to %s actions; "+
			"to hold more, search only by date, person in any role, what was acted on, finding or organization", story.Number(maxHeld)))
	}
	held := ledger.Filter{Organizations: f.Organizations}
	for _, match := range matches {
		held.IDs = append(held.IDs, match.EventID)
	}
	return held, nil
}
