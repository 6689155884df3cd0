package engine

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// This file keeps one rule: the ledger holds every record that the state
// remembers. A ledger from a backup breaks it, and so does a batch that is
// lost. The facts are still here, so what the ledger lacks is sealed again.

func parseID(text string) (id [16]byte) {
	_, digits, _ := strings.Cut(text, "_")
	b, _ := hex.DecodeString(digits) // the engine made it, or else it names nothing here
	copy(id[:], b)
	return id
}

// receipt is committed with each batch.
func (s *sweep) receipt() state.Row {
	sealed := parseID(s.pending.events[len(s.pending.events)-1].EventID)
	return state.Row{Partition: notes, Slot: string(noteReceipt), Value: slices.Concat(s.confirmed[:], sealed[:])}
}

// resume looks for the last event that the ledger should have.
func (e *Engine) resume(ctx context.Context) error {
	receipts, err := e.readNotes(ctx, noteReceipt)
	if err != nil {
		return err
	}
	backlog, err := e.store.Backlog(ctx, e.settings.Now())
	if err != nil {
		return err
	}
	if len(receipts) > 0 && len(receipts[0].Value) == 32 {
		if e.confirmed = [16]byte(receipts[0].Value); backlog.Outbox == 0 {
			e.confirmed = [16]byte(receipts[0].Value[16:])
		}
	}
	if id := eventID(e.confirmed); !e.batchLost {
		if e.confirmed == [16]byte{} {
			return nil
		}
		if held, err := e.settings.Ledger.Recall(ctx, []string{id}); err != nil || held[id] != "" {
			return err
		}
	}
	return e.sealLostAgain(ctx)
}

func (e *Engine) sealLostAgain(ctx context.Context) (err error) {
	// The outbox may amend what is lost, and is sealed again with the rest. The
	// receipt goes last, so after a crash all this is done again.
	for more := true; more; {
		if more, err = e.store.Deliver(ctx, func(state.Batch) error { return nil }); err != nil {
			return err
		}
	}
	lost := 0
	err = e.editAll(ctx, func(id state.Partition) bool { return !isContext(id) && id.ID != archiveOf(id).ID }, func(s *sweep, loaded []*partition) error {
		n, err := s.reopenLost(ctx, loaded)
		lost += n
		return err
	})
	if err != nil {
		return err
	}
	e.settings.Logger.Error("The ledger lacks records that were sealed: it is new or from a backup, or the state's outbox was lost or damaged. "+
		"Those whose evidence is still in the state are recorded again.", zap.Int("records", lost))
	e.confirmed, e.batchLost = [16]byte{}, false
	return e.deleteRows(ctx, []state.Row{{Partition: notes, Slot: string(noteReceipt)}})
}

// reopenLost has the partitions' records sealed again if the ledger lacks them, and counts those.
func (s *sweep) reopenLost(ctx context.Context, loaded []*partition) (lost int, err error) {
	var groups [][]*partition
	var ids []string
	actionIDs, approvals := map[*partition]string{}, map[*partition][]string{}
	s.pending.reset()
	for _, start := range loaded {
		if len(start.facts) == 0 && start.head == nil {
			continue
		}
		group := s.group(start)
		groups = append(groups, group)
		for _, a := range s.actionsOf(group) {
			root := s.partitions[partitionOf(a.Key)]
			actionIDs[root] = a.Key.ActionID()
			ids = append(ids, actionIDs[root])
		}
		for _, t := range group {
			for _, f := range t.facts {
				if f.DecidesApproval() {
					event := s.settings.Assemble.Approval(f)
					approvals[t] = append(approvals[t], eventID(identify(&event, s.pending.draft(&event), nil)))
				}
			}
			if ids = append(ids, approvals[t]...); t.head != nil {
				ids = append(ids, eventID(t.head.event))
			}
		}
	}
	held, err := s.settings.Ledger.Recall(ctx, ids)
	if err != nil {
		return 0, err
	}
	lacks := func(id string) bool { return held[id] == "" }
	lacksHead := func(t *partition) bool { return t.head != nil && lacks(eventID(t.head.event)) }
	for _, group := range groups {
		anyHead := slices.ContainsFunc(group, lacksHead)
		for _, t := range group {
			if lacksHead(t) {
				lost++
				s.continueFrom(t, held[actionIDs[t]], t.head.verdict)
			} else if anyHead && t.head != nil && t.head.retired() { // what replaced it may be what is lost
				s.continueFrom(t, eventID(t.head.event), t.head.verdict)
			}
			if slices.ContainsFunc(approvals[t], lacks) && slices.ContainsFunc(t.rows, func(row state.Row) bool { return row.Slot[0] == slotApproval }) {
				lost++
				s.dropRows(t, slotApproval)
				s.wakeNow(t.id)
			}
		}
	}
	return lost, nil
}

func (s *sweep) actionsOf(group []*partition) []assemble.Action {
	var facts []*fact.Fact
	for _, t := range group {
		facts = append(facts, t.facts...)
	}
	return s.settings.Assemble.Group(facts)
}

// continueFrom has an action sealed anew, as an amendment of parent if there is one.
func (s *sweep) continueFrom(root *partition, parent string, verdict assemble.Verdict) {
	s.dropRows(root, slotHead)
	if parent != "" || verdict.Proofs != nil {
		// No event has this content, and it does not count as retired.
		s.changes.Put = append(s.changes.Put, (&head{event: parseID(parent), content: [16]byte{1}, verdict: verdict}).row(root.id))
	}
	s.wakeNow(root.id)
}
