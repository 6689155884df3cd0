package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// check sets the Flaw of a record that fails its own checks. It runs on any goroutine.
func (r *Reader) check(entry *ledger.Entry) {
	if failure := verify.Seal(entry.Record, entry.Signed, r.Registry); failure != nil {
		entry.Flaw = string(failure.Code)
	}
}

// warn tells Flawed of an entry that has a flaw.
func (r *Reader) warn(entry *ledger.Entry) {
	if entry.Flaw != "" && r.Flawed != nil && r.isNews(entry.Damaged(ledger.ErrDamaged).Error()) {
		r.Flawed(*entry)
	}
}

// named adds to the error of a damaged line what can still be read of its action.
func named(entry *ledger.Entry, err error) error {
	if entry.Record == nil {
		return err
	}
	asked := &entry.Record.AuditEvent.RequestedAction
	return fmt.Errorf("%s: %w", strings.TrimSpace(fmt.Sprintf("%.40s %.60s %.60s", entry.Claims.EventID, asked.Action, asked.Resource.ID)), err)
}

// Changed reports whether a record is not as it was signed. A record with any
// other flaw has a signature that the registry does not vouch for.
func Changed(entry *ledger.Entry) bool {
	code := verify.Code(entry.Flaw)
	return code == verify.CodeRecordHashMismatch || code == verify.CodeSignatureInvalid
}

// Flaws returns the history's records that have a flaw, the latest first.
func (d *History) Flaws() []ledger.Entry {
	return slices.DeleteFunc(slices.Concat([]ledger.Entry{d.Latest}, d.Earlier, d.Approvals, d.Reviews), func(e ledger.Entry) bool { return e.Flaw == "" })
}

// FlawedHistories reads the whole ledger, and returns the histories that hold its
// first flawed records, up to limit. It also counts all such records. It takes no
// filter, because a changed record may no longer meet the one that it did.
func (r *Reader) FlawedHistories(ctx context.Context, limit int) (histories []History, total int, _ error) {
	var flawed []ledger.Entry
	var ids []string
	linked, size := map[ledger.ApprovalLink]bool{}, 0
	for entry, err := range r.scan(ctx, r.segments, nil) {
		if err != nil {
			return nil, 0, err
		} else if entry.Flaw == "" {
			continue
		} else if total++; total > limit || size > fewBytes {
			continue
		}
		e := &entry.Record.AuditEvent
		flawed, ids, size = append(flawed, entry), append(ids, e.EventID), size+len(entry.Bytes)
		if e.EventType == record.EventTypeApprovalDecided {
			ids = append(ids, e.ExecutionID())
			for _, t := range ledger.ApprovalLinks(e) {
				linked[t] = true
			}
		}
	}
	if total == 0 {
		return nil, 0, nil
	}
	actions, _, err := Collect(where(r.Latest(ctx, ledger.Filter{IDs: ids}), func(entry *ledger.Entry) bool {
		e := &entry.Record.AuditEvent
		return e.EventType.IsAction() && (!slices.Contains(ids, e.ExecutionID()) || slices.ContainsFunc(ledger.ApprovalLinks(e), func(t ledger.ApprovalLink) bool { return linked[t] }))
	}), 2*limit)
	if err != nil {
		return nil, 0, err
	}
	if histories, err = r.Histories(ctx, actions); err != nil {
		return nil, 0, err
	}
	histories = slices.DeleteFunc(histories, func(history History) bool {
		flaws := history.Flaws()
		flawed = slices.DeleteFunc(flawed, func(a ledger.Entry) bool {
			return slices.ContainsFunc(flaws, func(b ledger.Entry) bool { return byPlace(a, b) == 0 })
		})
		return len(flaws) == 0
	})
	// What is left belongs to no action, or its ids were changed too.
	rest, err := r.Histories(ctx, flawed)
	return append(histories, rest...), total, err
}
