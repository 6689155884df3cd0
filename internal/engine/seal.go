package engine

import (
	"crypto/sha256"
	"math"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// action is an action of the group in hand, with what the engine knows of it.
type action struct {
	assemble.Action
	root    *partition
	context []*fact.Fact
	// joined are the partitions of earlier actions that a link has made part of this one.
	joined []*partition
	// parent is the verdict of the records that its next one replaces.
	parent assemble.Verdict
	seen   uint64
	lost   loss
	// since is the first arrival that no record covers, last the latest among
	// the action's own spans, and through the latest of all.
	since, last, through int64
}

// sealGroup seals what is ready in a group of linked partitions. It reports whether
// the records already covered every fact.
func (s *sweep) sealGroup(group []*partition) (settled bool) {
	var facts []*fact.Fact
	for _, t := range group {
		s.sealApprovals(t)
		facts = append(facts, t.facts...)
	}
	grouped := s.settings.Assemble.Group(facts)
	actions := make([]action, len(grouped))
	for i, a := range grouped {
		actions[i] = action{Action: a, root: s.partitions[partitionOf(a.Key)]}
		actions[i].root.isRoot = true
	}
	for i := range actions {
		s.survey(&actions[i])
	}
	s.surveyLoss(group, actions)
	settled = true
	for i := range actions {
		if a := &actions[i]; a.root.head == nil || a.root.head.seen != a.seen {
			settled = false
			s.sealIfReady(a)
		}
	}
	return settled
}

// sealApprovals makes the event of each decided approval that has none yet.
func (s *sweep) sealApprovals(t *partition) {
	var done map[string]bool
	for _, f := range t.facts {
		if !f.DecidesApproval() {
			continue
		}
		if done == nil {
			done = map[string]bool{}
			for _, row := range t.rows {
				done[row.Slot] = true
			}
		}
		answer := f
		if f.Inferred(fact.ApprovalDecision) { // a framework may send one answer as a span and as a log record
			answer = &fact.Fact{Call: f.Call, Request: f.Request, Values: []fact.Value{{Text: f.Get(fact.ApprovalDecision)}}}
		}
		hash := sha256.Sum256(answer.AppendIdentity(nil))
		if slot := string(slotApproval) + string(hash[:16]); !done[slot] {
			done[slot] = true
			s.changes.Put = append(s.changes.Put, state.Row{Partition: t.id, Slot: slot})
			event := s.settings.Assemble.Approval(f)
			s.pending.add(&event, s.pending.draft(&event), nil, s.repeatSince(f.Arrived))
		}
	}
}

// survey finds an action's context, its arrivals and the actions that it has joined.
func (s *sweep) survey(a *action) {
	var covered int64
	if a.root.head != nil {
		covered, a.parent = a.root.head.through, a.root.head.verdict
	}
	a.since = math.MaxInt64
	arrived := func(f *fact.Fact) {
		if a.through = max(a.through, f.Arrived); f.Arrived > covered && (covered > 0 || !f.IsContext()) {
			a.since = min(a.since, f.Arrived)
		}
	}
	a.context = a.Context(s)
	a.seen = checksum(a.context) + a.Checksum()
	var joined map[*partition]bool
	for _, m := range a.Members {
		arrived(m.Fact)
		a.last = max(a.last, m.Arrived)
		if m.Decision != "" && m.Original == nil {
			continue
		}
		if t := s.partitions[partitionOf(m.Home())]; t.head != nil && !t.head.retired() && !t.isRoot && !joined[t] {
			if joined == nil {
				joined = map[*partition]bool{}
			}
			joined[t], a.joined, a.parent = true, append(a.joined, t), a.parent.Join(t.head.verdict)
		}
	}
	for _, f := range a.context {
		arrived(f)
	}
	a.since = min(a.since, a.through)
}

func (s *sweep) sealIfReady(a *action) {
	last := time.Unix(0, a.last)
	quiet, deadline := last.Add(s.settings.Settle), s.deadline(time.Unix(0, a.since))
	overdue := !s.now.Before(deadline) || time.Unix(0, a.through).Sub(s.now) > clockSlack
	if !overdue && s.now.Before(quiet) {
		s.wake(a, deadline, quiet)
		return
	}
	if len(s.pending.body) > maxBatchBytes {
		s.behind = true
		s.wake(a, s.now, s.now.Add(-1))
		return
	}
	event, verdict := s.settings.Assemble.Amend(a.Action, a.context, a.parent)
	a.lost.mark(&event)
	content := s.pending.draft(&event)
	if old := a.root.head; old != nil && len(a.joined) == 0 && (old.content == content || s.covers(a)) {
		old.seen, old.through = a.seen, a.through
		s.changes.Put = append(s.changes.Put, old.row(a.root.id))
		return
	}
	if wait, ready := assemble.Wait(&event, s.settings.Settle); !overdue {
		if !ready {
			s.wake(a, deadline, deadline)
			return
		}
		if quiet = last.Add(wait); s.now.Before(quiet) {
			s.wake(a, deadline, quiet)
			return
		}
	}

	var replaces [][16]byte
	if a.root.head != nil && a.root.head.event != [16]byte{} {
		replaces = append(replaces, a.root.head.event)
	}
	for _, t := range a.joined {
		replaces = append(replaces, t.head.event)
		// Should the link be undone, the action goes on from its own last record.
		t.head = &head{event: t.head.event, verdict: t.head.verdict}
		s.changes.Put = append(s.changes.Put, t.head.row(t.id))
	}
	window := s.settings.LateWindow
	if event.Unresolved() {
		window = s.settings.UnresolvedWindow
	}
	expires := s.expiry(window)
	a.root.head = &head{
		event:   s.pending.add(&event, content, replaces, s.repeatSince(a.through)),
		content: content, seen: a.seen, through: a.through, expires: expires.UnixNano(), verdict: verdict,
	}
	s.changes.Put = append(s.changes.Put, a.root.head.row(a.root.id))
	s.timers.add(state.QueueExpire, expires, a.root.id)
}

// wake looks at the action again at the earlier of two times.
func (s *sweep) wake(a *action, deadline, quiet time.Time) {
	if deadline.Before(quiet) {
		quiet = deadline
	}
	s.timers.add(state.QueueSeal, fixedTimer(quiet), a.root.id)
}

// deadline returns when an action that began to wait at since has waited long
// enough. While the collector was down or refusing, no span could arrive.
func (s *sweep) deadline(since time.Time) time.Time {
	if !s.started.After(s.now) {
		since = later(since, s.started)
	}
	refused, ongoing := s.gaps.between(since, s.now)
	deadline := since.Add(s.settings.MaxWait + refused)
	if ongoing && deadline.After(s.now) {
		// It moves on with the clock, so looking again soon would be wasted.
		return later(deadline, s.now.Add(s.settings.MaxWait/4))
	}
	return deadline
}

// repeatSince returns the arrival if it was before this process began. The
// state may then be a restored copy, whose events the ledger already has.
func (s *sweep) repeatSince(arrived int64) int64 {
	if arrived < s.started.UnixNano() {
		return arrived
	}
	return math.MaxInt64
}
