package assemble

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
)

// Session indexes the context of one execution, apart from placed context. What
// it gives for an action depends only on the set of facts added, and neither
// adding nor asking costs more as the session grows. Its zero value is empty.
type Session struct {
	tracks map[topic]*track
	// general are the topics that describe no particular id, in order.
	general []topic
	// dependents is nil unless Watch has been called.
	dependents map[scope][]dependent
}

// topic is what statements must share to agree or to differ.
type topic struct {
	field     fact.Field
	flags     fact.Flag
	enclosing bool
	of        subject
}

// subject is the id that a type or a version stands beside.
type subject struct {
	field fact.Field
	id    string
}

// byTurn reports whether statements that differ are told apart by where their spans lie.
func (t topic) byTurn() bool { return !t.enclosing && t.flags&^fact.FlagInferred == 0 }

// track is all that is said on one topic.
type track struct {
	values pair
	agreed []statement         // until they differ, if the topic goes by turn
	turns  map[scope]*timeline // from then on
}

// scope is the actions under a span, in a trace, or with a subject; the zero scope is all of them.
type scope struct {
	trace [16]byte
	span  [8]byte
	of    subject
}

// scopesOf returns the scopes in which f lies, the narrowest first.
func scopesOf(f *fact.Fact, spans ...[8]byte) (scopes []scope) {
	if f.TraceID != [16]byte{} {
		for _, span := range spans {
			if span != [8]byte{} {
				scopes = append(scopes, scope{trace: f.TraceID, span: span})
			}
		}
		scopes = append(scopes, scope{trace: f.TraceID})
	}
	return append(scopes, scope{})
}

// dependent is an action that has been given context, and when it began.
type dependent struct {
	start  int64
	action fact.Key
}

func (a dependent) compare(b dependent) int {
	return cmp.Or(cmp.Compare(a.start, b.start), a.action.Compare(b.action))
}

// Watch has s remember the actions that ask from now on, for Add to name.
func (s *Session) Watch() { s.dependents = map[scope][]dependent{} }

// Add takes a context fact, and keeps it. It returns the watched actions whose
// context may have changed, some more than once.
func (s *Session) Add(f *fact.Fact) (changed []fact.Key) {
	affect := func(in scope, from, to int64) {
		dependents := s.dependents[in]
		i, _ := slices.BinarySearchFunc(dependents, dependent{start: from}, dependent.compare)
		for ; i < len(dependents) && dependents[i].start <= to; i++ {
			changed = append(changed, dependents[i].action)
		}
	}
	for i := range f.Values {
		said := statement{f, &f.Values[i]}
		on := topic{field: said.value.Field, flags: said.value.Flags &^ strippedFlags, enclosing: f.Marks&fact.MarkEnclosing != 0}
		if id := describedID(f, said.value); id != nil && said.value.Usable() {
			on.of = subject{id.Field, id.Text}
		}
		t := s.track(on)
		if t.turns != nil {
			t.place(said, affect)
			continue
		}
		if t.values.add(said) {
			affect(scope{of: on.of}, math.MinInt64, math.MaxInt64)
		}
		if !on.byTurn() {
			continue
		}
		if t.agreed = append(t.agreed, said); len(t.values) > 1 {
			t.turns = map[scope]*timeline{}
			for _, earlier := range t.agreed {
				t.place(earlier, func(scope, int64, int64) {})
			}
			t.agreed = nil
		}
	}
	return changed
}

func (s *Session) track(on topic) *track {
	t := s.tracks[on]
	if t != nil {
		return t
	}
	if s.tracks == nil {
		s.tracks = map[topic]*track{}
	}
	t = &track{}
	if s.tracks[on] = t; on.of == (subject{}) {
		i, _ := slices.BinarySearchFunc(s.general, on, func(x, y topic) int { return cmp.Compare(x.order(), y.order()) })
		s.general = slices.Insert(s.general, i, on)
	}
	return t
}

func (t topic) order() int {
	order := int(t.field)<<9 | int(t.flags)<<1
	if t.enclosing {
		order++
	}
	return order
}

func (t *track) place(said statement, affect func(in scope, from, to int64)) {
	for _, in := range scopesOf(said.Fact, said.SpanID) {
		if t.turns[in] == nil {
			t.turns[in] = &timeline{}
		}
		from, to := t.turns[in].add(said)
		affect(in, from, to)
	}
}

// at returns the statements that speak for an action that began with first.
func (t *track) at(first *fact.Fact) pair {
	if t.turns == nil {
		return t.values
	}
	scopes := scopesOf(first, first.SpanID, first.ParentID)
	narrowest := scopes[slices.IndexFunc(scopes, func(in scope) bool { return t.turns[in] != nil })]
	said := t.turns[narrowest].at(first.Start)
	if isHold(t.values[1].value) { // in any trace, and at any height
		if open, _ := t.turns[scope{}].open(first.Start); len(open) > 0 && isHold(open[len(open)-1].value) {
			said = slices.Clone(said)
			said.add(open[len(open)-1])
		}
	}
	return said
}

// appendFor appends what the session says of a, as facts that hold only that.
func (s *Session) appendFor(context []*fact.Fact, a Action, placed []*fact.Fact) []*fact.Fact {
	first := a.Members[max(0, slices.IndexFunc(a.Members, func(m Member) bool { return m.Start != 0 }))].Fact
	stated, enclosing := &fact.Fact{}, &fact.Fact{Marks: fact.MarkEnclosing}
	for _, on := range s.general {
		for _, said := range s.tracks[on].at(first) {
			into := stated
			if on.enclosing {
				into = enclosing
			}
			if on.field.Spec().Of != 0 { // apart, as it stood beside no id
				into = &fact.Fact{Marks: into.Marks}
				context = append(context, into)
			}
			into.Values, into.Arrived = append(into.Values, *said.value), max(into.Arrived, said.Arrived)
		}
	}
	subjects := subjectsOf(a, append([]*fact.Fact{stated, enclosing}, placed...))
	for _, of := range subjects {
		context = s.appendDescriptions(context, of, first)
	}
	if s.dependents != nil {
		me := dependent{first.Start, a.Key}
		scopes := scopesOf(first, first.SpanID, first.ParentID)
		for _, of := range subjects {
			scopes = append(scopes, scope{of: of})
		}
		for _, in := range scopes {
			if i, found := slices.BinarySearchFunc(s.dependents[in], me, dependent.compare); !found {
				s.dependents[in] = slices.Insert(s.dependents[in], i, me)
			}
		}
	}
	return append(context, stated, enclosing)
}

// descriptions has, for each id, the fields that may stand beside it.
var descriptions = func() (of [fact.FieldCount][]fact.Field) {
	for field := range fact.FieldCount {
		for _, id := range describedFields(field) {
			of[id] = append(of[id], field)
		}
	}
	return of
}()

// subjectsOf returns the ids that may win in a's record, in order.
func subjectsOf(a Action, context []*fact.Fact) (subjects []subject) {
	add := func(f *fact.Fact) {
		for i := range f.Values {
			if v := &f.Values[i]; v.Usable() && descriptions[v.Field] != nil {
				subjects = append(subjects, subject{v.Field, v.Text})
			}
		}
	}
	for _, m := range a.Members {
		add(m.Fact)
	}
	for _, f := range context {
		add(f)
	}
	slices.SortFunc(subjects, func(x, y subject) int { return cmp.Or(cmp.Compare(x.field, y.field), strings.Compare(x.id, y.id)) })
	return slices.Compact(subjects)
}

// appendDescriptions appends the types and versions that the session gives for one id.
func (s *Session) appendDescriptions(context []*fact.Fact, of subject, first *fact.Fact) []*fact.Fact {
	for _, field := range descriptions[of.field] {
		for _, flags := range [...]fact.Flag{0, fact.FlagInferred, fact.FlagResource} {
			for _, enclosing := range [...]bool{false, true} {
				t := s.tracks[topic{field, flags, enclosing, of}]
				if t == nil {
					continue
				}
				for _, said := range t.at(first) {
					// The id is there to be compared. It may be another turn's, so it must not be offered.
					id := fact.Value{Field: of.field, Flags: flags | fact.FlagUntrusted, Text: of.id}
					context = append(context, &fact.Fact{Marks: said.Marks, Values: []fact.Value{*said.value, id}, Arrived: said.Arrived})
				}
			}
		}
	}
	return context
}

// vital are the fields that no limit may take from an action.
var vital = [...]fact.Field{fact.RequesterID, fact.RetentionClass, fact.LegalHold}

// Contested reports whether only the spans above an action can supply a vital
// field that none of found has, because the framework's spans differ on it.
func (s *Session) Contested(found []*fact.Fact) bool {
	for _, field := range vital {
		for _, flags := range [...]fact.Flag{0, fact.FlagInferred} {
			if t := s.tracks[topic{field: field, flags: flags, enclosing: true}]; t == nil || len(t.values) < 2 {
				continue
			}
			if !slices.ContainsFunc(found, func(f *fact.Fact) bool {
				v := f.Find(field)
				return v != nil && v.Flags&(fact.FlagResource|fact.FlagInferred)&^flags == 0
			}) {
				return true
			}
		}
	}
	return false
}
