package engine

import (
	"encoding/hex"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// gapRecorded is the slot that says a partition's damage has had a record of its own.
const gapRecorded = string(slotApproval)

// loss is rows that could not be decoded.
type loss struct {
	rows    int64
	through int64 // the latest arrival among them, as far as their slots tell
}

func (l *loss) add(other loss) { l.rows, l.through = l.rows+other.rows, max(l.through, other.through) }

func lossOf(slot string) loss {
	if len(slot) > 8 && slot[0] == slotFacts {
		return loss{1, readTime([]byte(slot[1:9]))}
	}
	return loss{rows: 1}
}

// setAside moves rows that could not be decoded to slots of t that are never
// decoded again. They expire, or are erased, with t.
func (s *sweep) setAside(t *partition, damaged []state.Row) {
	for _, row := range damaged {
		s.settings.Logger.Error("A row of the state is damaged. It is set aside, and a record that lacks its evidence has the finding evidence_lost.",
			zap.String("partition", hex.EncodeToString(state.AppendPartitions(nil, row.Partition))), zap.String("slot", hex.EncodeToString([]byte(row.Slot))))
		aside := state.Row{Partition: t.id, Slot: string(slotDamaged) + row.Slot[:min(len(row.Slot), 63)], Value: row.Value}
		s.changes.Delete, s.changes.Put = append(s.changes.Delete, row), append(s.changes.Put, aside)
		t.lost.add(lossOf(row.Slot))
		s.wakeNow(t.id)
		s.timers.add(state.QueueExpire, s.expiry(s.settings.LateWindow), t.id)
	}
}

// surveyLoss notes what a group's actions may lack, or records the gap by itself
// if no action is left. A record that was made before the damage stands.
func (s *sweep) surveyLoss(group []*partition, actions []action) {
	var lost loss
	for _, t := range group {
		if lost.add(t.lost); len(actions) == 0 && (t.head == nil || t.lost.through > t.head.through) {
			s.recordGap(t)
		}
	}
	for i := range actions {
		a := &actions[i]
		if a.lost = lost; s.partitions[contextOf(a.root.id)] != nil {
			a.lost.add(s.partitions[contextOf(a.root.id)].lost)
		}
		if a.lost.rows == 0 {
			continue
		}
		a.through, a.seen = max(a.through, a.lost.through), a.seen+uint64(a.lost.through)+1
		if old := a.root.head; old != nil && a.through <= old.through {
			a.seen = old.seen
		}
	}
}

// recordGap makes the record of a partition's damaged rows. It claims nothing but their number.
func (s *sweep) recordGap(t *partition) {
	if t.lost.rows == 0 || slices.ContainsFunc(t.rows, func(row state.Row) bool { return row.Slot == gapRecorded }) {
		return
	}
	s.changes.Put = append(s.changes.Put, state.Row{Partition: t.id, Slot: gapRecorded})
	s.gapRows += t.lost.rows
}

// sealGap makes one record of all the gaps that belong to no action.
func (s *sweep) sealGap() {
	if s.gapRows == 0 {
		return
	}
	event := record.Minimal(&record.Event{})
	event.OccurredAt, event.Findings = record.Time(s.now), nil
	event.Missing = event.ListMissing()
	loss{rows: s.gapRows}.mark(&event)
	s.pending.add(&event, s.pending.draft(&event), nil, math.MaxInt64)
}

// mark says in an event that it was made without some evidence.
func (l loss) mark(e *record.Event) {
	if l.rows == 0 {
		return
	}
	e.Findings = append(e.Findings, record.Finding{Code: record.FindingCodeEvidenceLost, Count: l.rows})
	if e.EventType != record.EventTypeActionViolation {
		e.EventType = record.EventTypeActionIncomplete
	}
}
