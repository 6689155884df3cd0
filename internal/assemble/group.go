package assemble

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// maxShares bounds spans times decisions for one call or request id, so that an
// id which a producer never changes cannot cost quadratic time and space.
const maxShares = 4000

// Action is the facts that make one record.
type Action struct {
	// Key is the decision's, or that of a call or request that is tied to none.
	Key fact.Key
	// Members are ordered by time.
	Members []Member
	// overshared is the number of decisions that one of its ids is tied to, if
	// that passes maxShares.
	overshared int
}

// Member is a fact within an action.
type Member struct {
	*fact.Fact
	// Only is set on a span of another decision that shares a call or an
	// approval with this one: the roles in which it counts here.
	Only fact.Role
	// Original is set if Fact is a copy that took another fact's ids.
	Original *fact.Fact
}

// Home returns the key under which the member is kept.
func (m Member) Home() fact.Key { return cmp.Or(m.Original, m.Fact).Home() }

// counts reports whether the member's word on a field belongs to the action.
func (m Member) counts(field fact.Field) bool { return m.Only == 0 || field.Spec().Role&m.Only != 0 }

// Group sorts facts, none of them context, into actions, ordered by key. It may
// reorder its argument.
func Group(facts []*fact.Fact) []Action {
	if facts = fact.Distinct(facts); len(facts) == 0 {
		return nil
	}
	if key := facts[0].Home(); !slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Home() != key }) {
		members := make([]Member, len(facts))
		for i, f := range facts {
			members[i].Fact = f
		}
		return []Action{{Key: key, Members: members}}
	}

	facts, originals := join(facts)
	t := tie(facts)
	actions := map[fact.Key]*Action{}
	for _, f := range facts {
		t.share(f, func(key fact.Key, only fact.Role) {
			a := actions[key]
			if a == nil {
				a = &Action{Key: key}
				actions[key] = a
			}
			if last := len(a.Members) - 1; last < 0 || a.Members[last].Fact != f {
				a.Members = append(a.Members, Member{f, only, originals[f]})
			} else if m := &a.Members[last]; m.Only != 0 {
				m.Only |= only
			}
		})
	}
	for _, id := range t.ids {
		for owner := range id.owners {
			if a := actions[owner]; a != nil && id.overshared() {
				a.overshared = max(a.overshared, len(id.owners))
			}
		}
	}
	sorted := make([]Action, 0, len(actions))
	for _, key := range slices.SortedFunc(maps.Keys(actions), fact.Key.Compare) {
		sorted = append(sorted, *actions[key])
	}
	return sorted
}

// ties knows which actions each call and request belongs to.
type ties struct {
	// aliases give the call that a call without execution_id also is; the zero
	// key if its trace has that call id in several executions.
	aliases map[fact.Key]fact.Key
	ids     map[fact.Key]*tiedID
}

type tiedID struct {
	owners map[fact.Key]struct{}
	first  fact.Key // the owner that was found first
	direct bool     // a span names it together with a decision
	loose  int      // spans with no decision, which count under every owner
	lent   int      // spans of one decision, which count under the others too
	// served are the owners that have a report of their own under this id, and so borrow none.
	served map[fact.Key]bool
}

func (id *tiedID) own(owner fact.Key) {
	if len(id.owners) == 0 {
		id.first = owner
	}
	id.owners[owner] = struct{}{}
}

func (id *tiedID) overshared() bool {
	return len(id.owners) > 1 && id.loose*len(id.owners)+id.lent*(len(id.owners)-len(id.served)) > maxShares
}

func tie(facts []*fact.Fact) *ties {
	t := &ties{aliases: map[fact.Key]fact.Key{}, ids: map[fact.Key]*tiedID{}}
	for _, f := range facts {
		if alias, ok := f.TraceCall(); ok {
			if known, seen := t.aliases[alias]; !seen {
				t.aliases[alias] = f.Key(fact.CallID)
			} else if known != f.Key(fact.CallID) {
				t.aliases[alias] = fact.Key{}
			}
		}
	}
	for _, f := range facts {
		for field, roles := range sharedRoles(f) {
			id := t.id(f, field)
			if f.Decision != "" {
				id.own(f.Key(fact.DecisionID))
				id.direct = true
			}
			if f.Decision == "" {
				id.loose++
			} else if roles != 0 {
				id.lent++
			}
			// Models and web servers use one id again and again.
			if f.Decision != "" && (field == fact.CallID && f.Report == fact.ReportAttempt || field == fact.RequestID && f.DecidesApproval()) {
				id.served[f.Key(fact.DecisionID)] = true
			}
		}
	}
	// A call that names only its approval follows that to the decision, and an
	// approval that is named only by a call follows the call.
	t.follow(facts, fact.CallID, fact.RequestID)
	for key, id := range t.ids {
		if key.Field == fact.CallID && len(id.owners) == 0 {
			id.own(key)
		}
	}
	t.follow(facts, fact.RequestID, fact.CallID)
	for key, id := range t.ids {
		if len(id.owners) == 0 {
			id.own(key)
		}
	}
	return t
}

func (t *ties) follow(facts []*fact.Fact, from, to fact.Field) {
	for _, f := range facts {
		if f.Decision != "" || f.Call == "" || f.Request == "" {
			continue
		}
		if id, target := t.id(f, from), t.id(f, to); len(target.owners) > 0 && (!id.direct || from == fact.RequestID) {
			id.own(target.first)
			if !target.overshared() {
				maps.Copy(id.owners, target.owners)
			}
		}
	}
}

func (t *ties) id(f *fact.Fact, field fact.Field) *tiedID {
	key := f.Key(field)
	if alias := t.aliases[key]; alias != (fact.Key{}) {
		key = alias
	}
	id := t.ids[key]
	if id == nil {
		id = &tiedID{owners: map[fact.Key]struct{}{}, served: map[fact.Key]bool{}}
		t.ids[key] = id
	}
	return id
}

// sharedRoles yields f's call and request ids, each with the roles in which f
// counts for other decisions that are tied to that id.
func sharedRoles(f *fact.Fact) func(yield func(fact.Field, fact.Role) bool) {
	return func(yield func(fact.Field, fact.Role) bool) {
		var call fact.Role
		if f.Report != fact.ReportNone {
			call = fact.RoleCall | fact.RoleFollowUp
		}
		if f.Call != "" && !yield(fact.CallID, call) {
			return
		}
		if f.Request != "" {
			yield(fact.RequestID, f.Roles()&fact.RoleApproval)
		}
	}
}

// share names each action that f counts in, those in which it counts whole first.
func (t *ties) share(f *fact.Fact, join func(action fact.Key, only fact.Role)) {
	placed := f.Decision != ""
	if placed {
		join(f.Key(fact.DecisionID), 0)
	}
	for field, only := range sharedRoles(f) {
		id := t.id(f, field)
		switch {
		case !placed && id.overshared():
			join(id.first, 0)
		case !placed:
			for owner := range id.owners {
				join(owner, 0)
			}
		case only != 0 && !id.overshared() && len(id.served) < len(id.owners):
			for owner := range id.owners {
				if !id.served[owner] {
					join(owner, only)
				}
			}
		}
		placed = true
	}
}
