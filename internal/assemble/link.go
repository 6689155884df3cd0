package assemble

import (
	"cmp"
	"slices"
	"sort"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// certainty is how well it is known that a fact belongs to its action.
type certainty uint8

const (
	certain certainty = iota
	// likely is a matter of time and order. It is too little for a violation.
	likely
	// ambiguous says that another action has as good a claim.
	ambiguous
)

// linkedID is a call or request id, and the actions that name it.
type linkedID struct {
	key      fact.Key
	owners   []*owner
	byAction map[*draftAction]*owner
	// approval is what is said under a request's id. It is zero for a web server's.
	approval stance
}

// owner is an action that names an id.
type owner struct {
	*draftAction
	// since is when it first did.
	since int64
	// link is how well it is known that the id is this action's.
	link certainty
	// afterRefusal says that an earlier owner was refused.
	afterRefusal bool
	// tried and answer are the first of its own attempts and approval decisions under the id, or nil.
	tried, answer *fact.Fact
}

func (id *linkedID) own(a *draftAction, since int64) *owner {
	o := id.byAction[a]
	if o == nil {
		o = &owner{draftAction: a, since: since}
		id.byAction[a], id.owners = o, append(id.owners, o)
	}
	return o
}

func (id *linkedID) sortOwners() {
	slices.SortFunc(id.owners, func(x, y *owner) int { return cmp.Or(cmp.Compare(x.since, y.since), x.Key.Compare(y.Key)) })
	for i := 1; i < len(id.owners); i++ {
		id.owners[i].afterRefusal = id.owners[i-1].afterRefusal || id.owners[i-1].refuses()
	}
}

func (o *owner) note(f *fact.Fact) {
	if (f.Report == fact.ReportAttempt || f.Report == fact.ReportNote && showsEnd(f)) && (o.tried == nil || f.End < o.tried.End) {
		o.tried = f
	}
	if f.DecidesApproval() && (o.answer == nil || f.End < o.answer.End) {
		o.answer = f
	}
}

// awaits reports whether the action still expected a call when f began.
func (o *owner) awaits(f *fact.Fact) bool {
	return !o.refuses() && (o.tried == nil || o.tried.End > f.Start)
}

// stance is what the facts of an action or a request say of the call to come.
type stance struct {
	decided, asked, blocked, granted, refused bool
	// arguments holds the fingerprints of those that were judged.
	arguments map[string]bool
}

func (s *stance) hear(f *fact.Fact) {
	policy, approval := record.PolicyDecision(f.Get(fact.PolicyDecision)), record.ApprovalDecision(f.Get(fact.ApprovalDecision))
	s.decided = s.decided || policy != ""
	s.asked = s.asked || approval != "" || policy == record.PolicyDecisionRequireApproval
	s.blocked = s.blocked || policy == record.PolicyDecisionBlock
	s.granted = s.granted || approval == record.ApprovalDecisionApproved
	s.refused = s.refused || isRefusal(approval)
	s.add(fingerprint(f.Get(fact.PolicyArguments)))
	s.add(fingerprint(f.Get(fact.ApprovalArguments)))
}

func (s *stance) refuses() bool { return s.blocked || s.refused && !s.granted }

func (s *stance) add(arguments string) {
	if arguments == "" {
		return
	}
	if s.arguments == nil {
		s.arguments = map[string]bool{}
	}
	s.arguments[arguments] = true
}

func (s *stance) join(other *stance) {
	s.granted, s.refused = s.granted || other.granted, s.refused || other.refused
	for arguments := range other.arguments {
		s.add(arguments)
	}
}

// describes reports whether f has arguments that were judged.
func (s *stance) describes(f *fact.Fact) bool { return s.arguments[fingerprint(f.Get(fact.Arguments))] }

// placeCalls places the facts that name a call and no decision, earliest first.
// leader gives the fact whose ids one has taken, or nil.
func (g *grouping) placeCalls(facts []*fact.Fact, leader func(*fact.Fact) *fact.Fact) {
	named := map[*linkedID]bool{}
	for _, id := range g.ids {
		named[id] = len(id.owners) > 0
		id.sortOwners()
		// An answer that names only its request will be placed later.
		if len(id.owners) == 1 {
			id.owners[0].join(&id.approval)
		}
	}
	// A call that names its approval follows that to the decision. Any other
	// request id may be a web server's, and counts only for lack of better.
	for _, f := range facts {
		if f.Request == "" {
			continue
		}
		call, request := g.id(f, fact.CallID), g.id(f, fact.RequestID)
		if named[request] && (!named[call] || request.approval.asked) {
			o, link := request.ownerOf(f, g.skew)
			if o.note(f); call.byAction[o.draftAction] == nil {
				call.own(o.draftAction, o.since).link = link
			}
		}
	}
	for _, id := range g.ids {
		id.sortOwners()
	}
	apart := g.splitCalls(facts, leader)
	for _, f := range facts {
		if _, ok := apart[f]; ok {
			continue
		}
		if call := g.id(f, fact.CallID); len(call.owners) == 0 {
			g.place(f, g.action(call.key), certain)
		} else {
			o, link := call.ownerOf(f, g.skew)
			g.place(f, o.draftAction, max(link, o.link))
		}
	}
	for _, f := range facts {
		if key, ok := apart[f]; ok {
			g.place(f, g.action(key), certain)
		}
	}
}

// ownerOf returns the action that f belongs to: the last that named the id before it.
func (id *linkedID) ownerOf(f *fact.Fact, skew int64) (*owner, certainty) {
	owners := id.owners
	if len(owners) == 1 {
		return owners[0], certain
	}
	lastBy := func(t int64) int {
		return max(0, sort.Search(len(owners), func(i int) bool { return owners[i].since > t })-1)
	}
	fitsBetter := func(i, than int) bool {
		return owners[i].describes(f) && owners[than].arguments != nil && !owners[than].describes(f)
	}
	i := lastBy(f.Start)
	if !owners[i].awaits(f) { // a tool's span may enclose its decision
		i = lastBy(f.End)
	}
	if i > 0 && owners[i-1].awaits(f) && fitsBetter(i-1, i) {
		i--
	}
	o := owners[i]
	before := i > 0 && owners[i-1].awaits(f) && !fitsBetter(i, i-1)
	// By another clock, f may come after the next decision.
	after := i+1 < len(owners) && owners[i+1].since-f.End <= skew && !fitsBetter(i, i+1)
	switch {
	// Anyone can name an id, and must not take a call from a refusal by that alone.
	case before, o.afterRefusal && !o.decided, o.since-f.Start > skew && !o.describes(f),
		after && (owners[i+1].since <= f.End || f.Report == fact.ReportAttempt && !o.awaits(f)):
		return o, ambiguous
	case !after && (i == 0 || o.describes(f)):
		return o, certain
	}
	return o, likely
}
