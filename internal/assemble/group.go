package assemble

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// Action is the facts that make one record.
type Action struct {
	// Key is the decision's, or that of a call or request that is linked to none.
	Key fact.Key
	// Members are ordered by time.
	Members []Member

	// group is all the facts that it was sorted out of.
	group []*fact.Fact
	// earlier has, for each approval that it shares, the last action that had it before.
	earlier []*sharer
	// overshared is the number of actions that share one of its requests, if
	// that is too many for this one to be given the answer.
	overshared int
}

// Member is a fact within an action.
type Member struct {
	*fact.Fact
	// Original is set if Fact is a copy that took another fact's ids.
	Original *fact.Fact
	link     certainty
}

// Home returns the key under which the member is kept.
func (m Member) Home() fact.Key { return cmp.Or(m.Original, m.Fact).Home() }

func (m Member) compare(other Member) int {
	return fact.Compare(cmp.Or(m.Original, m.Fact), cmp.Or(other.Original, other.Fact))
}

// Checksum changes whenever Group gives the action other facts to go by.
func (a Action) Checksum() uint64 {
	sum := uint64(a.overshared)
	for _, m := range a.Members {
		sum += (uint64(m.Arrived) + uint64(m.Start) | 1) * uint64(1+2*m.link)
	}
	for _, s := range a.earlier {
		sum += s.checksum
	}
	return sum
}

// Group sorts facts, none of them context, into actions, ordered by key. It may
// reorder its argument.
func (s *Settings) Group(facts []*fact.Fact) []Action {
	if facts = fact.Distinct(facts); len(facts) == 0 {
		return nil
	}
	if key := facts[0].Home(); len(facts) == 1 && facts[0].Marks&fact.MarkEndsPause == 0 ||
		!slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Marks&fact.MarkNested != 0 || f.Home() != key }) {
		members := make([]Member, len(facts))
		for i, f := range facts {
			members[i].Fact = f
		}
		return []Action{{Key: key, Members: members, group: facts}}
	}

	joined, originals, moved := join(facts)
	g := grouping{
		skew: s.Skew.Nanoseconds(), aliases: traceAliases(joined),
		actions: map[fact.Key]*draftAction{}, ids: map[fact.Key]*linkedID{},
	}
	// A fact goes by the first of decision, call and request that it names.
	var calls, requests []*fact.Fact
	for _, f := range joined {
		switch {
		case f.Decision != "":
			g.place(f, g.action(f.Key(fact.DecisionID)), certain)
		case f.Call != "":
			calls = append(calls, f)
		default:
			requests = append(requests, f)
		}
		if f.Request != "" && (f.Roles()&fact.RoleApproval != 0 || f.Get(fact.PolicyDecision) != "") {
			g.id(f, fact.RequestID).approval.hear(f)
		}
	}
	g.placeCalls(calls, func(f *fact.Fact) *fact.Fact { return moved.leader(originals[f]) })
	chains := g.placeRequests(requests)

	for _, a := range g.actions {
		for i := range a.Members {
			a.Members[i].Original = originals[a.Members[i].Fact]
		}
		slices.SortFunc(a.Members, Member.compare)
		a.group = facts
	}
	linkSharers(chains)
	sorted := make([]Action, 0, len(g.actions))
	for _, key := range slices.SortedFunc(maps.Keys(g.actions), fact.Key.Compare) {
		sorted = append(sorted, g.actions[key].Action)
	}
	return sorted
}

// grouping is the work of one Group.
type grouping struct {
	skew    int64
	aliases map[fact.Key]fact.Key
	actions map[fact.Key]*draftAction
	ids     map[fact.Key]*linkedID
}

// draftAction is an action while it gathers its members.
type draftAction struct {
	Action
	stance
	// start is that of its earliest fact.
	start int64
}

// traceAliases gives the call that a call without execution_id also is; the zero
// key if its trace has that call id in several executions.
func traceAliases(facts []*fact.Fact) map[fact.Key]fact.Key {
	aliases := map[fact.Key]fact.Key{}
	for _, f := range facts {
		if alias, ok := f.TraceCall(); ok {
			if known, seen := aliases[alias]; !seen {
				aliases[alias] = f.Key(fact.CallID)
			} else if known != f.Key(fact.CallID) {
				aliases[alias] = fact.Key{}
			}
		}
	}
	return aliases
}

func (g *grouping) action(key fact.Key) *draftAction {
	a := g.actions[key]
	if a == nil {
		a = &draftAction{Action: Action{Key: key}}
		g.actions[key] = a
	}
	return a
}

func (g *grouping) id(f *fact.Fact, field fact.Field) *linkedID {
	key := f.Key(field)
	key = cmp.Or(g.aliases[key], key)
	id := g.ids[key]
	if id == nil {
		id = &linkedID{key: key, byAction: map[*draftAction]*owner{}}
		g.ids[key] = id
	}
	return id
}

// place makes f a member of a, and links f's further ids to a.
func (g *grouping) place(f *fact.Fact, a *draftAction, link certainty) {
	if len(a.Members) == 0 {
		a.start = f.Start
	}
	a.Members = append(a.Members, Member{Fact: f, link: link})
	a.hear(f)
	if f.Call != "" {
		g.id(f, fact.CallID).own(a, f.Start).note(f)
	}
	if f.Request != "" {
		g.id(f, fact.RequestID).own(a, a.start).note(f)
	}
}
