// Package review signs a person's verdict on an action's findings.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// Check says why an action cannot be reviewed, if it cannot.
func Check(history *query.History) error {
	if len(history.Flaws()) > 0 {
		return errors.New("a record of this action cannot be trusted, and no review can mend that")
	} else if e := &history.Latest.Record.AuditEvent; !e.EventType.IsAction() || !e.NeedsAttention() {
		return errors.New("this action has no finding that needs attention")
	}
	return nil
}

// Review is what a person says of an action's latest record.
type Review struct{ act record.Act }

// New refuses what must not be signed.
func New(history *query.History, verdict record.Verdict, note string) (Review, error) {
	if err := Check(history); err != nil {
		return Review{}, err
	} else if !slices.Contains(record.VerdictValues(), verdict) {
		return Review{}, fmt.Errorf("the verdict must be one of %s", record.VerdictValues())
	}
	note, err := Note(note)
	return Review{record.Act{Reason: note, Review: record.Review{EventID: history.Latest.Claims.EventID, Verdict: verdict}}}, err
}

// Note returns a person's text on one line, if the ledger may keep it for good.
func Note(text string) (string, error) {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return "", errors.New("the note is empty")
	} else if err := query.CheckLasting(text); err != nil {
		return "", fmt.Errorf("the ledger would keep the note for good, and it %w", err)
	}
	return text, nil
}

// Sign writes the review in the name of the keeper's person, and returns its event id.
func (r Review) Sign(ctx context.Context, keeper *retention.Keeper) (string, error) {
	return keeper.Note(ctx, record.EventTypeLedgerReview, r.act)
}
