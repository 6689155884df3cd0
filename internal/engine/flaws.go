package engine

import (
	"encoding/hex"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/record"
)

// flaws are why an action's facts are not all that was acknowledged.
type flaws struct {
	// lost counts what was damaged in the store.
	lost int64
	// overflowed says that facts were left out, and limited that links or context were.
	overflowed, limited bool
}

// flawsOf returns those of a group. If it has no action to bear them, its losses get a record of their own.
func (p *pass) flawsOf(g group, actions int) flaws {
	all := flaws{limited: g.limited}
	for _, r := range g.rows {
		if all.lost, all.overflowed = all.lost+r.lost, all.overflowed || r.overflowed; actions == 0 {
			p.recordLoss(r)
		}
	}
	return all
}

func (f flaws) sum() uint64 {
	sum := uint64(f.lost) << 1
	if f.overflowed || f.limited {
		sum++
	}
	return sum
}

// mark says in an event that it was made without some evidence.
func (f flaws) mark(e *record.Event) {
	if f.lost > 0 {
		e.Findings = append(e.Findings, record.Finding{Code: record.FindingCodeEvidenceLost, Count: f.lost})
	}
	if f.overflowed || f.limited {
		e.Findings = append(e.Findings, record.Finding{Code: record.FindingCodeLimitExceeded, Path: "evidence"})
	}
	if f != (flaws{}) && e.EventType != record.EventTypeActionViolation {
		e.EventType = record.EventTypeActionIncomplete
		// An observed action needed no policy decision, and this one does.
		e.Missing = slices.Compact(slices.Sorted(slices.Values(append(e.ListMissing(), e.Missing...))))
	}
}

func (p *pass) recordLoss(r *row) {
	if r.lost > 0 && !r.lossRecorded && !r.foreign {
		r.lossRecorded, r.changed, p.losses = true, true, p.losses+r.lost
	}
}

// sealLosses makes one record of the losses that belong to no action. It claims nothing but their number.
func (w *worker) sealLosses() {
	if w.losses == 0 || w.repair.running {
		return
	}
	event := record.Minimal(&record.Event{})
	event.OccurredAt, event.Findings = record.Time(time.Unix(0, w.wall)), nil
	event.Missing = event.ListMissing()
	flaws{lost: w.losses}.mark(&event)
	w.batch.add(&event, w.batch.draft(&event), nil, never)
	w.losses = 0
}

// report logs what the pass has found wrong with a row.
func (p *pass) report(r *row) {
	if r.damaged {
		p.settings.Logger.Error("A row of the state is damaged. It is set aside, and a record that lacks its evidence has the finding evidence_lost.",
			zap.String("key", hex.EncodeToString(r.key[:])))
	}
	if r.overflowedNow {
		p.warnOfLimit("An action has more spans than are kept. Its record has the finding limit_exceeded.", r)
	}
}

// warnOfLimit names the sender and the ids of a row's latest fact.
func (p *pass) warnOfLimit(message string, r *row) {
	if r == nil || len(r.facts) == 0 {
		return
	}
	f := r.facts[len(r.facts)-1]
	p.settings.Logger.Warn(message, zap.String("sender", f.Sender), zap.String("service", f.Service),
		zap.String("execution_id", f.Execution), zap.String("decision_id", f.Decision), zap.String("call_id", f.Call))
}
