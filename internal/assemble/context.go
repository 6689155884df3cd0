package assemble

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// MaxDepth is how many spans above an action are asked for context. Those further
// up count as far as they agree, unless the session is Contested.
const MaxDepth = 32

// ContextSource gives the context that is known.
type ContextSource interface {
	// Session returns the context of an execution. It may be nil.
	Session(execution fact.Key) *Session
	// Placed returns the distinct facts that have a place as their Home.
	Placed(place fact.Key) []*fact.Fact
}

// Context returns the facts that speak for an action: the context of the spans
// above it, nearest first, then what applies of that of its executions.
func (a Action) Context(known ContextSource) []*fact.Fact {
	var executions []fact.Key
	var sessions []*Session
	for _, m := range a.Members {
		if key := m.Key(fact.ExecutionID); !slices.Contains(executions, key) {
			executions = append(executions, key)
			if s := known.Session(key); s != nil {
				sessions = append(sessions, s)
			}
		}
	}
	placed := a.above(known, sessions)
	context := slices.Clip(placed)
	for _, s := range sessions {
		context = s.appendFor(context, a, placed)
	}
	return context
}

// above returns the placed context of the spans above the action, nearest first.
func (a Action) above(known ContextSource, sessions []*Session) (placed []*fact.Fact) {
	var asked map[fact.Key]bool
	climb := func(f *fact.Fact) {
		if key, ok := f.Above(); ok && !asked[key] {
			if asked == nil {
				asked = map[fact.Key]bool{}
			}
			asked[key], placed = true, append(placed, known.Placed(key)...)
		}
	}
	for _, m := range a.Members {
		climb(cmp.Or(m.Original, m.Fact))
	}
	for depth, done := 1, 0; done < len(placed); depth++ {
		// Asked at each doubling of the depth, so that asking stays linear.
		if depth >= MaxDepth && depth&(depth-1) == 0 &&
			!slices.ContainsFunc(sessions, func(s *Session) bool { return s.Contested(placed) }) {
			break
		}
		level := placed[done:]
		for done = len(placed); len(level) > 0; level = level[1:] {
			climb(level[0])
		}
	}
	return placed
}

// Contexts is a ContextSource in memory. Its zero value is empty.
type Contexts struct {
	sessions map[fact.Key]*Session
	placed   map[fact.Key][]*fact.Fact
}

// Add takes a context fact, and keeps it.
func (c *Contexts) Add(f *fact.Fact) {
	if c.sessions == nil {
		c.sessions, c.placed = map[fact.Key]*Session{}, map[fact.Key][]*fact.Fact{}
	}
	home := f.Home()
	if f.IsPlaced() {
		c.placed[home] = append(c.placed[home], f)
		return
	}
	if c.sessions[home] == nil {
		c.sessions[home] = &Session{}
	}
	c.sessions[home].Add(f)
}

// Session implements ContextSource.
func (c *Contexts) Session(execution fact.Key) *Session { return c.sessions[execution] }

// Placed implements ContextSource.
func (c *Contexts) Placed(place fact.Key) []*fact.Fact {
	return fact.Distinct(slices.Clone(c.placed[place]))
}

// appendContext ranks what Context returned.
func (b *builder) appendContext(sources []source, context []*fact.Fact) []source {
	next := rankEnclosing
	for _, f := range context {
		switch {
		case f.IsPlaced():
			sources, next = append(sources, source{f, next}), min(next+1, rankSibling)
		case f.Marks&fact.MarkEnclosing != 0:
			sources = append(sources, source{f, rankSibling})
		default:
			sources = append(sources, source{f, rankContext})
		}
		for i := range f.Values {
			b.remark(&f.Values[i])
		}
	}
	return sources
}
