package console

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/csvtext"
	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/cli/review"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// sign writes an admin record in the user's name. A browser that leaves does not cut that short.
func (c *Console) sign(v *visit, write func(context.Context, *retention.Keeper) (eventID string, _ error)) error {
	if strings.Contains(v.user.ID, "@") && query.CheckLasting(v.user.ID) != nil {
		return &problemError{http.StatusForbidden, "You cannot sign", "Your sign-in knows you by an e-mail address, which the ledger must not keep. Ask the console's operator."}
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

func (c *Console) csv(v *visit) error {
	return c.export(v, record.ExportFormatCsv, "actions.csv", "text/csv; charset=utf-8", func(w io.Writer, f ledger.Filter) (n int64, _ error) {
		// Checking every signature again would only repeat the verifier's work, unless that has found a failure.
		s := c.now()
		if s.verdict != nil && s.verdict.FailureCount == 0 {
			s.registry = nil
		}
		rows := csvtext.NewWriter(w, export.CSVHeader...)
		for entry, err := range c.index.Entries(v.r.Context(), f, s.registry) {
			if err == nil {
				err = rows.Row(export.CSVRow(entry)...)
			}
			if n++; err != nil {
				return 0, err
			}
		}
		return n, rows.Flush()
	})
}

func (c *Console) bundle(v *visit) error {
	if c.settings.Writer == nil {
		return errNoSigner
	}
	return c.export(v, record.ExportFormatBundle, "bundle.zip", "application/zip", func(w io.Writer, f ledger.Filter) (int64, error) {
		reader, err := query.Open(v.r.Context(), c.settings.Ledger)
		if err != nil {
			return 0, err
		}
		manifest, err := export.Write(v.r.Context(), w, export.Settings{
			Reader: reader, Filter: f, Signer: c.settings.Writer.Signer, Registry: c.now().registry, Now: time.Now(),
		})
		switch {
		case errors.Is(err, export.ErrNoRecords):
			return 0, errNothing
		case errors.Is(err, bundle.ErrTooLarge):
			return 0, refusal("The bundle would be too large", errors.New("make several, each for a shorter period"))
		case err != nil:
			return 0, err
		}
		return manifest.Records, nil
	})
}

// export makes a whole file, signs the record of that, and only then hands it out.
func (c *Console) export(v *visit, format record.ExportFormat, name, contentType string, write func(io.Writer, ledger.Filter) (records int64, _ error)) error {
	f, err := v.filter(v.r.URL.Query(), v.user.reads)
	if err == nil {
		err = c.catchUp(v.r.Context())
	}
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", ".spanseal-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	select {
	case c.exports <- struct{}{}:
	case <-v.r.Context().Done():
		return v.r.Context().Err()
	}
	digest := sha256.New()
	records, err := write(io.MultiWriter(file, digest), f)
	if <-c.exports; err != nil {
		return err
	} else if records == 0 {
		return errNothing
	}
	if c.settings.Writer != nil {
		made := record.Export{Format: format, Query: termsOf(&f), Records: records, Digest: record.Hash(digest.Sum(nil)).String()}
		if err := c.sign(v, func(ctx context.Context, keeper *retention.Keeper) (string, error) {
			return keeper.Note(ctx, record.EventTypeLedgerExport, record.Act{Reason: "downloaded from the console", Export: made})
		}); err != nil {
			return err
		}
	}
	v.attach(name, contentType)
	http.ServeContent(v.w, v.r, name, time.Time{}, file)
	return nil
}
