package engine

import (
	"context"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// look makes one pass over the rows that are due or must be spilled. It reports whether there were any.
func (w *worker) look(ctx context.Context) (bool, error) {
	due, reach := w.nextDue(w.now, w.passRows), reachRested
	if len(due) == 0 {
		due, reach = w.nextUnsaved(w.passRows), reachOwn
	}
	if len(due) == 0 {
		return false, nil
	}
	keys := make([]state.Key, len(due))
	for i, o := range due {
		if keys[i] = o.key; reach == reachRested && o.bytes > maxUnsaved {
			reach = reachAll
		}
	}
	p, n, err := w.begin(ctx, keys, reach)
	if err != nil {
		return true, err
	}
	for i, o := range due[:n] {
		if i > 0 && (len(w.batch.body) > maxBatchBytes || p.size > 2*maxLoad || p.failure != nil) {
			w.passRows = i
			break
		}
		if o.from == nil {
			continue
		}
		switch start := p.fetch(o.key); {
		case kindOf(o.key) != kindAction:
			p.update(start)
		case reach == reachOwn:
			p.save(start, p.expiryAfterWait(max(o.dueAt(), min(o.deadline, p.now+int64(p.settings.MaxWait)))))
			o.news = o.news || start.changed
			o.saved()
		default:
			p.lookAtGroup(start)
		}
	}
	if len(due) == w.passRows && p.size < maxLoad/4*3 && len(w.batch.body) < maxBatchBytes/4*3 {
		w.passRows = min(w.passRows+w.passRows/4+1, passRows)
	}
	for _, o := range due {
		if o.from != nil {
			w.schedule(o)
		}
	}
	return true, p.finish()
}

// lookAtGroup seals what is ready among the rows that are tied to start, saves
// them, and leaves open only those of actions that wait.
func (p *pass) lookAtGroup(start *row) {
	g, from := p.group(start), start.open.from
	if g.rows == nil {
		return
	}
	if g.resting {
		p.postpone(g)
		return
	}
	p.consulted = p.consulted[:0]
	waits, expires := p.seal(g)

	// Rows that are tied expire together, and not before their context.
	news, facts := false, 0
	for _, r := range g.rows {
		expires, facts = max(expires, r.expires), facts+len(r.facts)
		news = news || !r.foreign && r.changed || r.open != nil && r.open.news
	}
	for _, r := range p.consulted {
		if r.outlasts && !r.foreign {
			expires, r.outlasts, r.changed = max(expires, r.expires), false, true
		}
	}
	for _, r := range p.consulted {
		p.save(r, expires)
		news = news || !r.foreign && r.changed
	}
	for _, r := range g.rows {
		p.save(r, expires)
		p.done(r)
		if r.foreign && (news || r.exists && r.expires < expires) {
			p.wakeLater(wake{key: r.key, at: p.now})
		}
		if facts >= restFrom && !r.foreign && len(r.facts)+len(r.links) >= restFrom/8 {
			p.resting[r.key] = p.now + int64(facts)*restPerFact
		}
	}
	for _, wait := range waits {
		p.wake(from, wait)
	}
}

// done closes a row whose arrivals the pass has taken in.
func (p *pass) done(r *row) {
	if r.looked = true; r.open != nil && r.open.from != nil {
		p.close(r.open)
	}
}

// postpone has the open rows of a group wait until it has rested.
func (p *pass) postpone(g group) {
	var until int64
	for _, r := range g.rows {
		until = max(until, p.resting[r.key])
	}
	for _, r := range g.rows {
		// A resting row may be reached again, from rows that only it ties to these.
		if r.visited = !r.resting; r.open != nil {
			r.open.at, r.open.quiet, r.open.deadline = until, never, never
			p.schedule(r.open)
		}
	}
}

// mayBeNamed reports whether other rows can be linked to r. No fact names a
// decision but its own, unless that lacks an execution_id.
func (r *row) mayBeNamed() bool {
	return len(r.facts) == 0 || slices.ContainsFunc(r.facts, func(f *fact.Fact) bool {
		return f.Decision == "" || f.Marks&fact.MarkTraceAsExecution != 0
	})
}
