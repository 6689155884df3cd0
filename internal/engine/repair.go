package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/state"
)

// This file keeps one rule: the ledger holds every record that the state
// remembers. A ledger from a backup breaks it, and so does a batch that is
// lost. The facts are still here, so what the ledger lacks is sealed again.

// repair is a walk over all rows, during which nothing is sealed.
type repair struct {
	checked, running bool
	// expected are the records that the ledger is still to be asked for.
	expected []aliases
	// begun says that it is noted in the checkpoints, and the outbox is empty.
	begun bool
	after state.Key
	keys  []state.Key
	lost  int
}

// aliases are the ids by any of which the ledger may know one record.
type aliases []string

func (ids aliases) lacking(held map[string]string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return held[id] != "" })
}

// recall keeps the lease while the ledger is searched. If a long search ended it,
// each next holder would begin the same work again.
func (w *worker) recall(ctx context.Context, ids []string) (found map[string]string, err error) {
	if len(ids) > 0 {
		err = w.lease.Await(func() (err error) {
			found, err = w.settings.Ledger.Recall(ctx, ids)
			return err
		})
	}
	return found, err
}

// checkLedger starts a repair if the ledger lacks an event that it should have.
// At the start of a lease, those are the last that it confirmed.
func (w *worker) checkLedger(ctx context.Context) error {
	r := &w.repair
	if !r.checked {
		r.checked = true
		for _, c := range w.checkpoints {
			if c.repairing {
				w.startRepair()
			} else if c.confirmed != (eventID{}) {
				r.expected = append(r.expected, aliases{c.confirmed.String()})
			}
		}
	}
	for len(r.expected) > 0 {
		some := r.expected[:min(len(r.expected), passRows)]
		held, err := w.recall(ctx, slices.Concat(some...))
		if err != nil {
			return err
		}
		r.expected = r.expected[len(some):]
		if slices.ContainsFunc(some, func(ids aliases) bool { return ids.lacking(held) && !slices.ContainsFunc(ids, w.erasures.hasAnswer) }) {
			w.startRepair()
		}
	}
	return nil
}

func (w *worker) startRepair() { w.repair = repair{checked: true, running: true} }

// beginRepair empties the outbox, which may amend what is lost and is sealed
// again with the rest. As a batch may be from any shard, all are then repaired.
func (w *worker) beginRepair(ctx context.Context) error {
	found, err := w.lease.Deliver(ctx, func(state.Batch) error { return errBatchLost })
	if err != nil && !errors.Is(err, errBatchLost) {
		return err
	}
	for shard := range w.entries {
		if found && w.checkpoints[shard] == nil {
			w.entries[shard].data = appendItem(w.entries[shard].data, itemRepair, state.Key{})
		}
	}
	for err = w.markRepair(ctx, true); found && err == nil; {
		found, err = w.lease.Deliver(ctx, func(state.Batch) error { return nil })
	}
	return err
}

func (w *worker) markRepair(ctx context.Context, running bool) error {
	w.confirmed, w.outbox = eventID{}, Backlog{}
	w.batch.reset()
	for _, c := range w.checkpoints {
		c.repairing, c.confirmed = running, eventID{}
	}
	return w.commit(ctx)
}

// repairSome takes the next step of the repair. After a crash it begins again.
func (w *worker) repairSome(ctx context.Context) (err error) {
	r := &w.repair
	w.now = cmp.Or(w.now, w.wall)
	switch {
	case !r.begun:
		r.begun = true
		return w.beginRepair(ctx)
	case len(r.keys) > 0:
		if err := w.reopenLost(ctx); err != nil {
			return err
		}
		return w.commit(ctx)
	}
	if r.keys, err = w.lease.Keys(ctx, r.after, 4*passRows); err != nil {
		return err
	}
	if len(r.keys) > 0 {
		r.after = r.keys[len(r.keys)-1]
		r.keys = slices.DeleteFunc(r.keys, func(key state.Key) bool { return kindOf(key) != kindAction })
		return nil
	}
	if r.running = false; r.lost > 0 {
		w.settings.Logger.Error("The ledger lacks records that were sealed: it is new or from a backup, or the state's outbox was lost or damaged. "+
			"Those whose evidence is still in the state are recorded again.", zap.Int("records", r.lost))
	}
	return w.markRepair(ctx, false)
}

// reopenLost forgets, in some rows, the records that the ledger lacks. It wakes
// every one of them, as a timer may be what was lost.
func (w *worker) reopenLost(ctx context.Context) error {
	p, n, err := w.begin(ctx, w.repair.keys, reachAll)
	if err != nil {
		return err
	}
	var groups []group
	var ids []string
	actionIDs, approvals := map[*row]string{}, map[*row][]aliases{}
	for _, key := range w.repair.keys[:n] {
		p.stirred = append(p.stirred, key)
		start := p.fetch(key)
		if start.expires != 0 {
			w.wakesSince = min(w.wakesSince, min(start.expires, p.now/int64(time.Second))*int64(time.Second))
		}
		g := p.group(start)
		if g.rows == nil {
			continue
		}
		for _, a := range p.actionsOf(g) {
			actionIDs[a.root] = a.Key.ActionID()
			ids = append(ids, actionIDs[a.root])
		}
		groups = append(groups, g)
		for _, r := range g.rows {
			approvals[r] = w.sealedApprovals(r)
			if ids = append(ids, slices.Concat(approvals[r]...)...); r.head != nil {
				ids = append(ids, r.head.event.String())
			}
		}
	}
	w.repair.keys = w.repair.keys[n:]
	held, err := w.recall(ctx, ids)
	if err != nil {
		return err
	}
	for _, g := range groups {
		for _, r := range g.rows {
			if r.foreign {
				continue
			}
			if h := r.head; h != nil && h.event != (eventID{}) && held[h.event.String()] == "" {
				w.repair.lost++
				r.replaced = nil // the record that replaced them may be what is lost
				p.continueFrom(r, held[actionIDs[r]], h.verdict)
			}
			if slices.ContainsFunc(approvals[r], func(ids aliases) bool { return ids.lacking(held) }) {
				w.repair.lost++
				r.approvals, r.changed = nil, true
				p.save(r, 0)
			}
		}
	}
	return p.finish()
}

// sealedApprovals names the records that a row's answers have had. Several facts may
// tell of one answer, and another release or other defaults gave its event another id.
func (w *worker) sealedApprovals(r *row) []aliases {
	records := make([]aliases, len(r.approvals))
	for _, f := range r.facts {
		if !f.DecidesApproval() {
			continue
		}
		if i := slices.Index(r.approvals, answerHash(f)); i >= 0 {
			event := w.settings.Assemble.Approval(f)
			records[i] = append(records[i], identify(&event, contentHash(event.AppendJSON(nil)), nil).String(), delivery.AnswerID(&event))
		}
	}
	return slices.DeleteFunc(records, func(ids aliases) bool { return ids == nil })
}

// continueFrom has an action sealed anew, as an amendment of parent if there is one.
func (p *pass) continueFrom(root *row, parent string, verdict assemble.Verdict) {
	if root.head, root.changed = nil, true; parent != "" || verdict.Proofs != nil {
		// No event has this content.
		root.head = &head{event: parseID(parent), content: [16]byte{1}, verdict: verdict}
	}
	p.save(root, 0)
	p.stirred = append(p.stirred, root.key)
}

// recallParent asks the ledger for the latest record of an action whose row was damaged.
func (p *pass) recallParent(a *action) []eventID {
	id := a.Key.ActionID()
	latest, err := p.recall(p.ctx, []string{id})
	if p.failure = cmp.Or(p.failure, err); latest[id] == "" {
		return nil
	}
	return []eventID{parseID(latest[id])}
}
