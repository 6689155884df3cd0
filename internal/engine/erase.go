package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// erasureInterval is how often the ledger is asked for erasures.
const erasureInterval = int64(2 * time.Second)

// erasures is how far the state has followed the ledger's erasures.
type erasures struct {
	// before is what Ledger.Erasures last returned.
	before map[string]time.Time
	asked  int64
	// actions are still to be looked for, and keys are rows that were found.
	actions []string
	keys    []state.Key
}

// erasure takes facts out of one row. Their hashes stay, so that neither the log
// nor a resend brings them back.
type erasure struct {
	before int64
	facts  []uint64
}

// notice takes the events of a delivery. Erased evidence may have come again.
func (x *erasures) notice(events []record.Event) {
	for i := range events {
		action := events[i].Correlation.ActionID
		if before, ok := x.before[action]; ok {
			if began, _ := record.ParseTime(events[i].OccurredAt); began.Before(before) { // the engine wrote it
				x.actions = append(x.actions, action)
			}
		}
	}
}

// hasAnswer reports whether id is that of an answer whose action was erased.
func (x *erasures) hasAnswer(id string) bool {
	_, erased := x.before[delivery.ActionOf(id)]
	return erased
}

func (w *worker) askForErasures(ctx context.Context) error {
	x := &w.erasures
	if max(w.wall-x.asked, x.asked-w.wall) < erasureInterval {
		return nil
	}
	all, err := w.settings.Ledger.Erasures(ctx)
	if err != nil {
		return err
	}
	for action, before := range all {
		if !before.Equal(x.before[action]) {
			x.actions = append(x.actions, action)
		}
	}
	x.before, x.asked = all, w.wall
	return nil
}

// findErased looks for the rows of some erased actions. An action's id has the
// hash of its key, but not the shard.
func (w *worker) findErased(ctx context.Context) error {
	x := &w.erasures
	n := min(len(x.actions), passRows/4)
	var keys []state.Key
	for _, action := range x.actions[:n] {
		id := parseID(action)
		for shard := range byte(state.MaxShards) {
			if key := makeKey(shard, id[:], kindAction); w.owns(key) {
				keys = append(keys, key)
			}
		}
	}
	x.actions = x.actions[n:]
	return w.read(ctx, keys, func(i int, value []byte) error {
		if s, sound := decodeStored(value); len(s.facts) > 0 || s.head != nil || len(s.aside) > 0 || !sound && len(value) > 0 {
			x.keys = append(x.keys, keys[i])
		}
		return nil
	})
}

// eraseSome makes one pass over rows of erased actions.
func (w *worker) eraseSome(ctx context.Context) error {
	x := &w.erasures
	p, n, err := w.begin(ctx, x.keys, reachAll)
	if err != nil {
		return err
	}
	roots := map[string]*row{}
	for _, key := range x.keys[:n] {
		r := p.fetch(key)
		if len(r.aside) > 0 {
			r.erase(erasure{})
			p.save(r, 0)
		}
		starts := []*row{r}
		if len(r.facts) == 0 { // Its action's facts may be in a row that stands alone, and so is in no group of r's.
			for _, link := range p.under(key) {
				if other := p.fetch(link); other.alone {
					starts = append(starts, other)
				}
			}
		}
		for _, start := range starts {
			if g := p.group(start); g.rows != nil {
				p.eraseGroup(g, roots)
			}
		}
	}
	x.keys = x.keys[n:]
	// A later run under the same ids goes on from its own record, if it has one.
	latest, err := w.recall(ctx, slices.Collect(maps.Keys(roots)))
	for action, root := range roots {
		if root.head != nil && root.head.event.String() != latest[action] {
			p.continueFrom(root, latest[action], assemble.Verdict{})
		}
	}
	return errors.Join(err, p.finish())
}

// began is when a fact's span began, by whichever clock says so earlier.
func began(f *fact.Fact) int64 { return min(cmp.Or(f.Start, f.Arrived), f.Arrived) }

// eraseGroup erases the facts that count only in erased actions, and adds those actions to roots.
func (p *pass) eraseGroup(g group, roots map[string]*row) {
	erased := map[*fact.Fact]int64{}
	var spared []*fact.Fact
	for _, a := range p.actionsOf(g) {
		id := a.Key.ActionID()
		before, ok := p.erasures.before[id]
		for _, m := range a.Members {
			if f := cmp.Or(m.Original, m.Fact); !ok || a.root.foreign || began(f) >= before.UnixNano() {
				spared = append(spared, f)
			} else {
				erased[f], roots[id] = before.UnixNano(), a.root
			}
		}
	}
	for _, f := range spared {
		delete(erased, f)
	}
	// A fact that only repeats another is in no action. Left behind, it would become one.
	var rest int64
	if len(spared) == 0 && len(erased) > 0 {
		rest = slices.Min(slices.Collect(maps.Values(erased)))
	}
	for _, r := range g.rows {
		var x erasure
		for _, f := range r.facts {
			if before := cmp.Or(erased[f], rest); before != 0 && began(f) < before {
				x = erasure{max(x.before, before), append(x.facts, identity(f))}
			}
		}
		switch {
		case x.facts == nil:
		case r.foreign:
			*p.entries.of(r.key) = appendEraseItem(*p.entries.of(r.key), r.key, x)
		default:
			r.erase(x)
			p.save(r, 0)
			p.stirred = append(p.stirred, r.key)
		}
	}
}

func (r *row) erase(x erasure) {
	for _, f := range r.facts {
		if kindOf(r.key) == kindAction {
			r.cleared, r.clearedBefore = f.Key(fact.ExecutionID), max(r.clearedBefore, x.before)
		}
	}
	r.erased = slices.Compact(slices.Sorted(slices.Values(append(r.erased, x.facts...))))
	if r.facts = without(r.facts, r.erased); len(r.facts) == 0 {
		r.approvals, r.overflowed = nil, false
	}
	r.lost, r.aside, r.changed, r.purge = 0, nil, true, true
}

// clearContext erases the context of executions that have lost actions to an
// erasure, unless an action from before it is left.
func (p *pass) clearContext() {
	cleared := map[state.Key]int64{}
	for _, r := range p.saves {
		if r.clearedBefore != 0 {
			session := p.keys.of(r.cleared)
			cleared[session] = max(cleared[session], r.clearedBefore)
		}
	}
	for session, before := range cleared {
		earlier := func(f *fact.Fact) bool { return began(f) < before }
		// The action that stayed for the context's sake may be what was erased.
		r := p.fetch(session)
		p.update(r)
		p.findLastAction(r)
		if p.save(r, 0); p.anyFact(p.under(session), earlier) {
			continue
		}
		for _, key := range append(p.under(withKind(session, kindPlaces)), session) {
			r := p.fetch(key)
			p.update(r)
			facts, x := r.facts, erasure{before: before}
			if r.session != nil {
				facts = r.session.facts
			}
			for _, f := range facts {
				if earlier(f) {
					x.facts = append(x.facts, identity(f))
				}
			}
			if x.facts == nil && r.aside == nil {
				continue
			}
			r.facts = slices.Clone(facts)
			if r.erase(x); r.session != nil {
				p.replaceSession(r, r.facts)
			}
			p.save(r, 0)
		}
	}
}

var errFound = errors.New("found")

// anyFact reports whether any of the rows has a fact that matches. It keeps none of them.
func (p *pass) anyFact(keys []state.Key, matches func(*fact.Fact) bool) bool {
	err := p.read(p.ctx, keys, func(i int, value []byte) error {
		r := p.loaded[keys[i]]
		if r == nil || r.resting {
			r = &row{key: keys[i], open: p.open[keys[i]]}
			p.fill(r, value)
		}
		if slices.ContainsFunc(r.facts, matches) {
			return errFound
		}
		return nil
	})
	if !errors.Is(err, errFound) {
		p.failure = cmp.Or(p.failure, err)
	}
	return err != nil
}
