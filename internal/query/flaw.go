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
func (d *Desk) check(entry *ledger.Entry) {
	if failure := verify.Seal(entry.Record, entry.Signed, d.Registry); failure != nil {
		entry.Flaw = string(failure.Code)
	}
}

// warn tells Flawed of an entry that has a flaw.
func (d *Desk) warn(entry *ledger.Entry) {
	if entry.Flaw != "" && d.Flawed != nil && d.isNews(entry.Damaged(ledger.ErrDamaged).Error()) {
		d.Flawed(*entry)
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

// Flaws returns the dossier's records that have a flaw, the latest first.
func (d *Dossier) Flaws() []ledger.Entry {
	return slices.DeleteFunc(slices.Concat([]ledger.Entry{d.Latest}, d.Earlier, d.Approvals), func(e ledger.Entry) bool { return e.Flaw == "" })
}

// FlawedDossiers reads the whole ledger, and returns the dossiers that hold its
// first flawed records, up to limit. It also counts all such records. It takes no
// filter, because a changed record may no longer meet the one that it did.
func (d *Desk) FlawedDossiers(ctx context.Context, limit int) (dossiers []Dossier, total int, _ error) {
	var flawed []ledger.Entry
	var ids []string
	tied, size := map[Tie]bool{}, 0
	for entry, err := range d.scan(ctx, d.segments, nil) {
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
			ids = append(ids, Execution(e))
			for _, t := range Ties(e) {
				tied[t] = true
			}
		}
	}
	if total == 0 {
		return nil, 0, nil
	}
	actions, _, err := Collect(where(d.Latest(ctx, Filter{IDs: ids}), func(e *record.Event) bool {
		return e.EventType.IsAction() && (!slices.Contains(ids, Execution(e)) || slices.ContainsFunc(Ties(e), func(t Tie) bool { return tied[t] }))
	}), 2*limit)
	if err != nil {
		return nil, 0, err
	}
	if dossiers, err = d.Dossiers(ctx, actions); err != nil {
		return nil, 0, err
	}
	dossiers = slices.DeleteFunc(dossiers, func(dossier Dossier) bool {
		flaws := dossier.Flaws()
		flawed = slices.DeleteFunc(flawed, func(a ledger.Entry) bool {
			return slices.ContainsFunc(flaws, func(b ledger.Entry) bool { return byPlace(a, b) == 0 })
		})
		return len(flaws) == 0
	})
	// What is left belongs to no action, or its ids were changed too.
	rest, err := d.Dossiers(ctx, flawed)
	return append(dossiers, rest...), total, err
}
