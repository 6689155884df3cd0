package retention

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// A scope hold is set by the evidence itself, in scope.legal_hold. That is signed
// and stays, so a release ends it by naming the event id of each such record.

// leaves reports whether e has a scope hold that is still in force.
func (r released) leaves(e *record.Event) bool { return e.HasLegalHold() && !r[e.EventID] }

func scopeHold(e *record.Event) Hold {
	what := strings.TrimSpace(e.RequestedAction.Action + " " + e.RequestedAction.Resource.ID)
	return Hold{
		ID: e.EventID, PlacedAt: e.RecordedAt, Reason: "scope.legal_hold on " + cmp.Or(what, string(e.EventType)),
		Filter: ledger.Filter{IDs: []string{cmp.Or(e.Correlation.ActionID, e.EventID)}},
	}
}

// scopeHolds collects one hold for each action, however many records it has.
type scopeHolds struct {
	holds []Hold
	seen  map[string]bool
}

func (s *scopeHolds) add(hold Hold) {
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	if action := hold.Filter.IDs[0]; !s.seen[action] {
		s.seen[action], s.holds = true, append(s.holds, hold)
	}
}

// ScopeHolds returns the scope holds that the given admin records leave in force. It reads
// every segment, as no index knows them.
func ScopeHolds(ctx context.Context, l *ledger.Ledger, adminRecords []*record.Event, progress func(done, total int)) ([]Hold, error) {
	chains, err := l.Chains(ctx)
	if err != nil {
		return nil, err
	}
	var found scopeHolds
	ended, mark := releasedBy(adminRecords), []byte(`"legal_hold":true`)
	var segments []ledger.Segment
	for _, chain := range chains {
		segments = append(segments, chain.Segments...)
	}
	for entry, err := range scan(ctx, l, segments, progress, func(line ledger.Line) bool { return bytes.Contains(line.Bytes, mark) }) {
		if err != nil {
			return nil, err
		} else if e := &entry.Record.AuditEvent; ended.leaves(e) {
			found.add(scopeHold(e))
		}
	}
	return found.holds, nil
}

// ReleaseScopeHolds ends the scope holds of the actions that the filter chooses,
// and returns them.
func (k *Keeper) ReleaseScopeHolds(ctx context.Context, filter ledger.Filter, reason string) ([]Hold, error) {
	v, err := k.view(ctx)
	if err != nil {
		return nil, err
	}
	flagged, err := v.flagged(ctx, filter, func(*member) bool { return true })
	if err != nil {
		return nil, err
	}
	return v.release(ctx, reason, nil, flagged)
}

// flagged returns, in order of place, the records with a scope hold in force, of
// the actions that have a record which meets the filter and passes the test.
func (v *view) flagged(ctx context.Context, filter ledger.Filter, test func(*member) bool) ([]*member, error) {
	found := map[place]*member{}
	err := v.inRounds(ctx, v.reader.All(ctx, filter), func(_ *ledger.Entry, m *member) bool { return test(m) }, func(k *kin) error {
		chosen := k.rootsOf(k.action)
		for _, m := range k.members {
			if m.scopeHold != nil && chosen[k.action(m)] {
				found[m.place] = m
			}
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(found), func(a, b *member) int { return a.compare(b.place) }), err
}
