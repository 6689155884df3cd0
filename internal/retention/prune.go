package retention

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// PlanPrune plans the removal of the records that had expired at the given
// time, by the classes that the ledger records. It changes nothing.
func (k *Keeper) PlanPrune(ctx context.Context, at time.Time) (*Plan, error) {
	return k.plan(ctx, record.EventTypeLedgerPrune, func(p *planner) error {
		p.now = at
		if err := p.planPending(ctx); err != nil {
			return err
		}
		var marks [][]byte
		for name, duration := range p.durations {
			if duration != (Duration{}) {
				marks = append(marks, []byte(`"retention_class":"`+name+`"`))
			}
		}
		due := ledger.Select(p.segments, func(s ledger.Segment) bool { return p.mayHoldExpired(ctx, s) })
		entries := scan(ctx, p.editor.Ledger, due, p.reading, func(line ledger.Line) bool {
			return !p.isDeclared(place{line.Chain, line.Sequence}) &&
				slices.ContainsFunc(marks, func(mark []byte) bool { return bytes.Contains(line.Bytes, mark) })
		})
		expired := func(_ *ledger.Entry, m *member) bool { return m.expired }
		return p.inRounds(ctx, entries, expired, func(k *kin) error { return p.prune(ctx, k) })
	})
}

func (p *planner) mayHoldExpired(ctx context.Context, s ledger.Segment) bool {
	summary, indexed := p.editor.Ledger.Summary(ctx, s)
	for name, duration := range p.durations {
		// Records from before their class was configured are in the default chain.
		if class := ledger.ClassOf(s.Chain); duration != (Duration{}) && (class == name || class == ledger.ClassDefault) &&
			(!indexed || summary.Records > 0 && duration.over(time.Unix(summary.Recorded.From, 0), p.now)) {
			return true
		}
	}
	return false
}

func (p *planner) prune(ctx context.Context, k *kin) error {
	outlives := p.outlivedBy(k)
	var going []*member
	for _, m := range k.seeds {
		switch err := p.lockOn(ctx, m.place); {
		case k.isHeld(m):
			p.Held++
		case outlives[m.EventID]:
			p.Amending++
		case errors.Is(err, blob.ErrLocked):
			p.Locked++
		case err != nil:
			return err
		default:
			going = append(going, m)
		}
	}
	return p.declare(record.Act{Reason: "retention ended", Classes: p.Classes}, going)
}

// outlivedBy returns the events that replace, directly or not, a record that
// has not expired. Were they pruned, that outdated record would pass for the
// last word on its action.
func (p *planner) outlivedBy(k *kin) map[string]bool {
	replacedBy := map[string][]string{}
	var staying []string
	for _, m := range k.members {
		for _, id := range m.replaces {
			replacedBy[id] = append(replacedBy[id], m.EventID)
		}
		if !m.expired && !p.isDeclared(m.place) {
			staying = append(staying, m.EventID)
		}
	}
	outlived := map[string]bool{}
	for i := 0; i < len(staying); i++ {
		for _, id := range replacedBy[staying[i]] {
			if !outlived[id] {
				outlived[id], staying = true, append(staying, id)
			}
		}
	}
	return outlived
}
