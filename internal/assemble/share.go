package assemble

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// maxShares bounds spans times actions for one answer to a request, so that an
// id which a producer never changes cannot cost quadratic time and space.
const maxShares = 4000

// round is the actions that asked under a request id until it was answered, and
// the facts that name only that id.
type round struct {
	owners   []*owner
	facts    []*fact.Fact
	answered bool
}

// placeRequests places the facts that name only a request. It returns each list
// of actions that share an answer, in order.
func (g *grouping) placeRequests(facts []*fact.Fact) (chains [][]*draftAction) {
	byID := map[*linkedID][]*fact.Fact{}
	for _, f := range facts {
		id := g.id(f, fact.RequestID)
		byID[id] = append(byID[id], f)
	}
	for _, id := range slices.SortedFunc(maps.Keys(byID), func(x, y *linkedID) int { return x.key.Compare(y.key) }) {
		if len(id.owners) == 0 {
			id.own(g.action(id.key), 0)
		}
		rounds := id.rounds(byID[id])
		for i, r := range rounds {
			if len(r.facts) == 0 {
				continue
			}
			asked, sharers := len(r.owners), slices.Clip(r.owners)
			// Those that name the id afterwards, and hear nothing new, rely on this answer.
			if i+1 < len(rounds) && len(rounds[i+1].facts) == 0 {
				sharers = append(sharers, slices.DeleteFunc(rounds[i+1].owners, func(o *owner) bool { return o.answer != nil })...)
			}
			chains = append(chains, share(r.facts, sharers, asked))
		}
	}
	return chains
}

func (id *linkedID) rounds(facts []*fact.Fact) []*round {
	id.sortOwners()
	slices.SortStableFunc(facts, func(x, y *fact.Fact) int { return cmp.Compare(x.End, y.End) })
	current := &round{}
	all := []*round{current}
	var waitsUntil int64 // when the last of its owners had an answer of its own
	for owners := id.owners; len(owners) > 0 || len(facts) > 0; {
		if len(facts) > 0 && (len(owners) == 0 || facts[0].End < owners[0].since) {
			current.facts, current.answered = append(current.facts, facts[0]), current.answered || facts[0].DecidesApproval()
			facts = facts[1:]
			continue
		}
		if (current.answered || waitsUntil <= owners[0].since) && len(current.owners) > 0 {
			current, waitsUntil = &round{}, 0
			all = append(all, current)
		}
		if answer := owners[0].answer; answer != nil {
			waitsUntil = max(waitsUntil, answer.End)
		} else {
			waitsUntil = math.MaxInt64
		}
		current.owners, owners = append(current.owners, owners[0]), owners[1:]
	}
	return all
}

// share gives the facts to each of the actions, of which the first few asked in time.
func share(facts []*fact.Fact, owners []*owner, asked int) (chain []*draftAction) {
	for i, o := range owners {
		if i > 0 && (i+1)*len(facts) > maxShares {
			o.overshared = len(owners)
			continue
		}
		link := certain
		if i >= asked {
			link = likely
		}
		for _, f := range facts {
			o.Members = append(o.Members, Member{Fact: f, link: link})
		}
		chain = append(chain, o.draftAction)
	}
	return chain
}

// sharer is an action that had an approval before another one had it.
type sharer struct {
	// action has only its own members.
	action   Action
	previous *sharer
	// checksum and changes cover the previous ones too. changes is nil until it is asked for.
	checksum uint64
	changes  map[grant]int
}

func linkSharers(chains [][]*draftAction) {
	for _, chain := range chains {
		var previous *sharer
		for i, a := range chain[:len(chain)-1] {
			s := &sharer{action: Action{Key: a.Key, Members: a.Members}, previous: previous}
			if s.checksum = s.action.Checksum(); previous != nil {
				s.checksum += previous.checksum
			}
			chain[i+1].earlier, previous = append(chain[i+1].earlier, s), s
		}
	}
}

// changesSoFar returns how many changes s and those before it made under the
// approvals that it shares.
func (s *sharer) changesSoFar(settings *Settings) map[grant]int {
	if s.changes == nil {
		s.changes = map[grant]int{}
		own := settings.judge(s.action)
		for i := range own.approvals {
			if a := &own.approvals[i]; a.granted() {
				s.changes[a.grant()] = own.changes[a.grant()]
				if s.previous != nil {
					s.changes[a.grant()] += s.previous.changesSoFar(settings)[a.grant()]
				}
			}
		}
	}
	return s.changes
}
