package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// maxStirred is how many actions of one execution, or under one span, late context amends.
const maxStirred = 1 << 17

// Placed implements assemble.ContextSource.
func (p *pass) Placed(place fact.Key) []*fact.Fact {
	key := p.keys.of(place)
	if p.loaded[key] == nil && p.size > 3*maxLoad {
		p.consulted = append(p.consulted, &row{foreign: true, stored: stored{overflowed: true}})
		return nil
	}
	return p.consult(key).facts
}

// Session implements assemble.ContextSource.
func (p *pass) Session(execution fact.Key) *assemble.Session {
	if s := p.consult(p.keys.of(execution)).session; s != nil {
		s.uses++
		return &s.Session
	}
	return nil
}

func (p *pass) consult(key state.Key) *row {
	r := p.fetch(key)
	if p.update(r); r.exists {
		p.consulted = append(p.consulted, r)
	}
	return r
}

// checksum tells apart the contexts that give an action different records.
func (p *pass) checksum(context []*fact.Fact) uint64 {
	if len(context) == 0 {
		return 0
	}
	p.scratch = p.scratch[:0]
	for _, f := range context {
		p.scratch = f.Append(p.scratch)
	}
	return xxhash.Sum64(p.scratch)
}

// update saves what has come for a row of context, and stirs the actions that it speaks for.
func (p *pass) update(r *row) {
	if r.updated {
		return
	}
	r.updated = true
	news := r.open != nil && r.open.news
	if r.open != nil {
		p.wakesSince = min(p.wakesSince, r.open.dueAt())
	}
	if kindOf(r.key) == kindSession {
		p.openSession(r, news)
	} else if (r.changed || news) && !r.foreign && len(r.facts) > 0 {
		p.places = append(p.places, r)
	}
	if r.damaged {
		p.recordLoss(r)
	}
	if r.changed {
		p.saveContext(r, max(p.expiryAfterWait(p.now), p.waitingExpiry(lastArrival(r.facts))))
	}
	p.done(r)
}

// saveContext is save for context that is needed longer by itself, and not for an action.
func (p *pass) saveContext(r *row, expires int64) {
	if r.session != nil && expires > r.expires {
		p.findLastAction(r)
	}
	p.save(r, expires)
}

// findLastAction has the next action that asks a session stay as long as that
// does. An erasure names only actions, and finds their context through their rows.
func (p *pass) findLastAction(session *row) {
	if session.exists && !session.foreign {
		session.outlasts, session.outlastsNow, session.changed = true, true, true
	}
}

func lastArrival(facts []*fact.Fact) (last int64) {
	for _, f := range facts {
		last = max(last, f.Arrived)
	}
	return last
}

// under returns the links under some keys, together.
func (p *pass) under(keys ...state.Key) []state.Key {
	links, err := p.linksOf(keys, maxStirred)
	p.failure = cmp.Or(p.failure, err)
	return slices.Concat(links...)
}

// stirPlaces stirs only the actions that ask the changed places, so that a long
// trace is not looked at whole at every step.
func (p *pass) stirPlaces() {
	var near, far []state.Key
	for _, r := range p.places {
		if len(r.facts) == 0 { // erased in this pass
			continue
		}
		session := p.fetch(p.keys.of(r.facts[0].Key(fact.ExecutionID)))
		p.update(session)
		if p.saveContext(session, r.expires); session.session != nil && session.session.Contested(nil) {
			far = append(far, r.key)
		} else {
			near = append(near, r.key)
		}
	}
	reached := map[state.Key]bool{}
	descend := func(level []state.Key, depth int) {
		for ; len(level) > 0 && depth > 0; depth-- {
			level = slices.DeleteFunc(level, func(key state.Key) bool {
				known := reached[key]
				if reached[key] = true; !known && kindOf(key) == kindAction {
					p.stirred = append(p.stirred, key)
				}
				return known || kindOf(key) == kindAction
			})
			if len(level) > 0 && depth > 1 {
				level = p.under(level...)
			}
		}
	}
	descend(far, math.MaxInt)
	descend(near, assemble.MaxDepth+1)
}
