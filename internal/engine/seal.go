package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// maxBackoff is the longest that an amendment waits for not changing its record's verdict.
const maxBackoff = time.Hour

// action is an action of the group in hand, with what the engine knows of it.
type action struct {
	assemble.Action
	root    *row
	context []*fact.Fact
	// joined are the rows of earlier actions that a link has made part of this one.
	joined []*row
	// parent is the verdict of the records that its next one replaces.
	parent assemble.Verdict
	// retired says that another action's record has replaced its latest.
	retired bool
	partial bool
	flaws
	seen uint64
	// since is the first arrival that no record covers, last the latest among
	// the action's own spans, and through the latest of all.
	since, last, through int64
}

// actionsOf sorts a group's facts into actions.
func (p *pass) actionsOf(g group) []action {
	facts := g.rows[0].facts
	if len(g.rows) > 1 {
		facts = nil
		for _, r := range g.rows {
			facts = append(facts, r.facts...)
		}
	}
	grouped := p.settings.Assemble.Group(facts)
	actions := make([]action, len(grouped))
	for i, a := range grouped {
		root := g.rows[0]
		if len(root.facts) == 0 || root.facts[0].Home() != a.Key {
			root = p.fetch(p.keys.of(a.Key))
		}
		actions[i], root.isRoot = action{Action: a, root: root, partial: g.partial}, true
	}
	return actions
}

// seal makes the events of a group that are ready. It returns when to look at
// the other actions, and until when the rows are needed. An action is sealed by
// the holder of the row that has its key.
func (p *pass) seal(g group) (waits []wake, expires int64) {
	actions := p.actionsOf(g)
	var replaced []eventID
	for _, r := range g.rows {
		if replaced = append(replaced, r.replaced...); !r.foreign {
			p.sealApprovals(r)
		}
	}
	groupFlaws := p.flawsOf(g, len(actions))
	for i := range actions {
		a := &actions[i]
		a.flaws = groupFlaws
		if p.survey(a, replaced); a.root.foreign || p.isCovered(a) {
			continue
		}
		if at, until := p.sealIfReady(a); at != 0 {
			key := a.root.key
			if g.rows[0].alone { // no other row leads to it
				key = g.rows[0].key
			}
			waits, expires = append(waits, wake{key: key, at: at}), max(expires, p.expiryAfterWait(at))
		} else {
			expires = max(expires, until)
		}
		p.save(a.root, expires) // a row that stands alone may have actions with other keys
	}
	return waits, expires
}

// sealApprovals makes the event of each decided approval that has none yet.
func (p *pass) sealApprovals(r *row) {
	for _, f := range r.facts {
		if !f.DecidesApproval() {
			continue
		}
		if hash := answerHash(f); !slices.Contains(r.approvals, hash) {
			r.approvals, r.changed = append(r.approvals, hash), true
			event := p.settings.Assemble.Approval(f)
			p.batch.add(&event, p.batch.draft(&event), nil, p.repeatSince(f.Arrived))
		}
	}
}

func answerHash(f *fact.Fact) uint64 {
	if f.Inferred(fact.ApprovalDecision) { // a framework may send one answer as a span and as a log record
		f = &fact.Fact{Call: f.Call, Request: f.Request, Values: []fact.Value{{Text: f.Get(fact.ApprovalDecision)}}}
	}
	hash := sha256.Sum256(f.AppendIdentity(nil))
	return binary.BigEndian.Uint64(hash[:])
}

// survey finds an action's context, its arrivals and the actions that it has joined.
func (p *pass) survey(a *action, replaced []eventID) {
	isRetired := func(h *head) bool { return h.content == [16]byte{} || slices.Contains(replaced, h.event) }
	var covered int64
	if h := a.root.head; h != nil {
		covered, a.parent, a.retired = h.through, h.verdict, isRetired(h)
	}
	a.since = never
	arrived := func(f *fact.Fact) {
		if a.through = max(a.through, f.Arrived); f.Arrived > covered && (covered > 0 || !f.IsContext()) {
			a.since = min(a.since, f.Arrived)
		}
	}
	consulted := len(p.consulted)
	a.context = a.Context(p)
	for _, r := range p.consulted[consulted:] {
		a.lost += r.lost
		a.limited = a.limited || r.overflowed || r.forgotten != 0 && a.Members[0].Start <= r.forgotten
	}
	a.seen = p.checksum(a.context) + a.Checksum() + a.sum()
	for _, m := range a.Members {
		arrived(m.Fact)
		if a.last = max(a.last, m.Arrived); m.Home() == a.Key {
			continue
		}
		if r := p.loaded[p.keys.of(m.Home())]; r.head != nil && !r.isRoot && !isRetired(r.head) && !slices.Contains(a.joined, r) {
			a.joined, a.parent = append(a.joined, r), a.parent.Join(r.head.verdict)
		}
	}
	for _, f := range a.context {
		arrived(f)
	}
	a.since = min(a.since, a.through)
}

// isCovered reports whether the action's record has all that its facts show.
// One that was made before a limit was reached says more than a new one could.
func (*pass) isCovered(a *action) bool {
	h := a.root.head
	return h != nil && !a.retired && len(a.joined) == 0 && (h.seen == a.seen || a.limited && !a.overflowed && a.last <= h.through)
}

// sealIfReady returns when to look again, or else until when the action can be amended.
func (p *pass) sealIfReady(a *action) (at, expires int64) {
	quiet, deadline := a.last+int64(p.settings.Settle), p.deadline(a.since)
	overdue := p.now >= deadline || a.through-p.wall > int64(clockSlack)
	switch {
	case a.root.resting:
		return p.resting[a.root.key], 0
	case !overdue && p.now < quiet:
		return min(deadline, quiet), 0
	case !overdue && a.partial:
		return deadline, 0
	case len(p.batch.body) > maxBatchBytes:
		return p.now, 0
	}
	event, verdict := p.settings.Assemble.Amend(a.Action, a.context, a.parent)
	a.mark(&event)
	var content [16]byte
	old := a.root.head
	if old != nil {
		content = p.batch.draft(&event)
	}
	if old != nil && !a.retired && len(a.joined) == 0 && (old.content == content || p.coversOld(a)) {
		old.seen, old.through, a.root.changed = a.seen, a.through, true
		return 0, 0
	}
	if wait, ready := assemble.Wait(&event, p.settings.Settle); !overdue && !ready {
		return deadline, 0
	} else if quiet = a.last + int64(wait); !overdue && p.now < quiet {
		return min(deadline, quiet), 0
	}
	if old == nil {
		content = p.batch.draft(&event)
	}
	next := &head{content: content, seen: a.seen, through: a.through, verdict: verdict, gist: gist(&event), sealed: p.now}
	if old != nil && old.gist == next.gist && len(a.joined) == 0 {
		if at := old.sealed + p.backoff(old.repeats); p.now < at && p.now >= old.sealed {
			return at, 0
		}
		next.repeats = old.repeats + 1
	}
	next.event = p.batch.add(&event, content, p.replace(a), p.repeatSince(a.through))
	a.root.head, a.root.exists, a.root.changed = next, true, true
	if event.Unresolved() {
		return 0, expiry(p.now, p.settings.UnresolvedWindow)
	}
	return 0, expiry(p.now, p.settings.LateWindow)
}

// replace returns the records that the action's next one replaces. The heads of
// joined rows stay: should the link be undone, each goes on from its own.
func (p *pass) replace(a *action) (replaces []eventID) {
	if old := a.root.head; old != nil && old.event != (eventID{}) {
		replaces = append(replaces, old.event)
	} else if old == nil && a.root.lost > 0 {
		replaces = p.recallParent(a)
	}
	for _, r := range a.joined {
		if a.root.replaced = append(a.root.replaced, r.head.event); r.head.event != (eventID{}) {
			replaces = append(replaces, r.head.event)
		}
	}
	return replaces
}

// gist tells apart records with different verdicts.
func gist(e *record.Event) uint64 {
	sum := xxhash.Sum64String(string(e.EventType)) + 3*xxhash.Sum64String(string(e.Execution.Status))
	for i, f := range e.Findings {
		if i == 0 || f.Code != e.Findings[i-1].Code {
			sum += xxhash.Sum64String(string(f.Code))
		}
	}
	return sum
}

// backoff is how long after a record the next may follow with the same gist. It
// doubles each time, so an action that never ends gives few records.
func (p *pass) backoff(repeats int) int64 {
	wait := p.settings.Settle / 2
	for ; repeats > 0 && wait < maxBackoff; repeats-- {
		wait *= 2
	}
	return int64(min(wait, maxBackoff))
}

// deadline returns when an action that began to wait at since has waited long
// enough. While the collector was down or refusing, no span could arrive.
func (p *pass) deadline(since int64) int64 {
	if p.started-p.wall <= int64(clockSlack) {
		since = max(since, p.started)
	}
	refused, ongoing := p.gaps.between(time.Unix(0, since), time.Unix(0, p.now))
	deadline := since + int64(p.settings.MaxWait+refused)
	if ongoing && deadline > p.now {
		// It moves on with the clock, so looking again soon would be wasted.
		return max(deadline, p.now+int64(p.settings.MaxWait/4))
	}
	return deadline
}

// repeatSince returns the arrival if it was before this process began. The
// state may then be a restored copy, whose events the ledger already has.
func (p *pass) repeatSince(arrived int64) int64 {
	if arrived < p.started {
		return arrived
	}
	return never
}
