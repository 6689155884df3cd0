package console

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/cli/review"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// shownSteps is all that a record can have.
const shownSteps = 1000

type actionPage struct {
	report.Told
	// Execution and Session lead to the actions around it, and ResourceID to those on the same thing.
	Execution, Session, ResourceID string
	// Checked counts the records that were read for this page.
	Checked int
	// Amended says that the address named an earlier record.
	Amended bool
	Signs   bool

	// Verdicts is set if the user may review it, and Unreviewable says why not, if it needs a review.
	Verdicts     []choice
	Unreviewable string
	Closed       bool
	// Concerns are what a review would close.
	Concerns []string
	// Note and Problem are those of a review that was refused.
	Note    string
	Problem error
}

func (c *Console) action(v *visit) error {
	history, err := c.history(v, v.r.PathValue("id"))
	if history == nil {
		return err
	}
	return c.showAction(v, history, nil)
}

// history reads the action that has an id. If several have it, it sends the browser to their list, and returns nil.
func (c *Console) history(v *visit, id string) (*query.History, error) {
	ctx := v.r.Context()
	f, err := v.filter(url.Values{"about": {id}}, v.user.reads)
	if err != nil {
		return nil, err
	}
	var eventIDs []string
	matches, _ := c.index.Search(f, query.Order{By: "time"}, 0, 2)
	for _, match := range matches {
		eventIDs = append(eventIDs, match.EventID)
	}
	if len(matches) > 1 {
		v.redirect(address("/search", url.Values{"about": {id}, "sort": {"time"}}))
		return nil, nil
	} else if len(matches) == 0 {
		if eventIDs, err = c.index.Owners(ctx, id); err != nil {
			return nil, err
		} else if eventIDs == nil {
			return nil, c.notFound()
		}
	}
	history, err := c.index.History(ctx, eventIDs[0], c.now().registry)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !v.user.reads.has(history.Latest.Record.AuditEvent.Scope.OrganizationRef):
		return nil, c.notFound()
	case err != nil:
		return nil, err
	case len(eventIDs) > 1:
		v.redirect(address("/search", url.Values{"id": eventIDs, "sort": {"time"}}))
		return nil, nil
	}
	v.log("record", history.Latest.Claims.EventID)
	return &history, nil
}

func (c *Console) showAction(v *visit, history *query.History, problem error) error {
	e := &history.Latest.Record.AuditEvent
	p := &actionPage{
		Told: report.Tell(history, shownSteps), Execution: e.ExecutionID(), ResourceID: e.RequestedAction.Resource.ID,
		Checked: 1 + len(history.Earlier) + len(history.Approvals) + len(history.Reviews),
		Amended: slices.ContainsFunc(history.Earlier, func(earlier ledger.Entry) bool { return earlier.Claims.EventID == v.r.PathValue("id") }),
		Signs:   c.settings.Writer != nil && e.EventType.IsAction(), Note: v.r.PostFormValue("note"), Problem: problem, Concerns: story.Concerns(e),
	}
	if e.Correlation.CorrelationID != p.Execution {
		p.Session = e.Correlation.CorrelationID
	}
	p.Closed = slices.ContainsFunc(p.Reviews, func(r story.Review) bool { return r.Stands })
	if err := c.mayReview(v.user, history); err == nil {
		for _, verdict := range record.VerdictValues() {
			p.Verdicts = append(p.Verdicts, choice{string(verdict), story.Verdict(verdict), string(verdict) == v.r.PostFormValue("verdict")})
		}
	} else if e.NeedsAttention() && !p.Closed {
		p.Unreviewable = err.Error()
	}
	return v.render("action", strings.TrimSpace(cmp.Or(p.Action, "Record")+" "+p.Resource), p)
}

var errNoSigner = &problemError{http.StatusForbidden, "This console only reads", "This console was started without a signing key, so it cannot record a review, a hold or a bundle."}

func (c *Console) mayReview(u *user, history *query.History) error {
	if c.settings.Writer == nil {
		return errNoSigner
	} else if !u.reviews.has(history.Latest.Record.AuditEvent.Scope.OrganizationRef) {
		return &problemError{http.StatusForbidden, "Not allowed", "Only a reviewer for this organization can close its findings."}
	} else if err := review.Check(history); err != nil {
		return refusal("This cannot be reviewed", err)
	}
	return nil
}

func (c *Console) review(v *visit) error {
	ctx, id := v.r.Context(), v.r.PathValue("id")
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	history, err := c.history(v, id)
	if history == nil {
		return err
	} else if err := c.mayReview(v.user, history); err != nil {
		return err
	}
	verdict, err := review.New(history, record.Verdict(v.r.PostFormValue("verdict")), v.r.PostFormValue("note"))
	if history.Latest.Claims.EventID != id {
		err = errors.New("new evidence came while you were writing; read the action again, and then sign")
	}
	if err != nil {
		problem := refusal("", err)
		v.status = problem.status
		return c.showAction(v, history, problem)
	}
	if err := c.sign(v, verdict.Sign); err != nil {
		return err
	}
	v.redirect("/actions/" + id)
	return nil
}
