package assemble

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// maxApprovals bounds the requests and decisions of one action, each of which
// is held against every attempt.
const maxApprovals = 128

// request is the spans of one approval request.
type request struct {
	id        string
	first     *fact.Fact
	undecided []*fact.Fact
	// decisions holds the spans of each distinct decision.
	decisions [][]*fact.Fact
}

// speaksOfApproval is false for a span that only has a request_id, which may be
// that of an HTTP request.
func (m Member) speaksOfApproval() bool { return m.roles()&fact.RoleApproval != 0 }

// onlyRequest returns the request id that the members agree on, or "".
func onlyRequest(members []Member, among func(Member) bool) (id string) {
	for _, m := range members {
		if m.Request == "" || !among(m) {
			continue
		}
		if differ(id, requestID(m.Fact)) {
			return ""
		}
		id = cmp.Or(requestID(m.Fact), id)
	}
	return id
}

// namedRequest returns the action's one request id, or "".
func namedRequest(a Action) string {
	return cmp.Or(onlyRequest(a.Members, Member.speaksOfApproval), onlyRequest(a.Members, func(Member) bool { return true }))
}

// requests sorts the spans that speak of approval by request. Those that name
// no request join the action's request if there is only one.
func (b *builder) requests(a Action) (all []*request) {
	if !slices.ContainsFunc(a.Members, Member.speaksOfApproval) {
		return nil
	}
	only, count := namedRequest(a), 0
	for _, m := range a.Members {
		if !m.speaksOfApproval() || b.resumed && isPause(m.Fact) && m.Inferred(fact.ApprovalDecision) {
			continue
		}
		id := cmp.Or(requestID(m.Fact), only)
		i := slices.IndexFunc(all, func(r *request) bool { return r.id == id })
		if i < 0 {
			if count++; count > maxApprovals {
				continue
			}
			i, all = len(all), append(all, &request{id: id, first: m.Fact})
		}
		r := all[i]
		j := slices.IndexFunc(r.decisions, func(spans []*fact.Fact) bool { return sameDecision(spans[0], m.Fact) })
		switch {
		case !m.DecidesApproval():
			r.undecided = append(r.undecided, m.Fact)
		case j >= 0:
			r.decisions[j] = append(r.decisions[j], m.Fact)
		case len(r.decisions) > 0 && count >= maxApprovals:
			count++
		default:
			count += min(len(r.decisions), 1)
			r.decisions = append(r.decisions, []*fact.Fact{m.Fact})
		}
	}
	if count > maxApprovals {
		b.exceeded("other_approvals", count)
	}
	return all
}

// sameDecision reports whether two spans can tell of one decision.
func sameDecision(x, y *fact.Fact) bool {
	return x.Get(fact.ApprovalDecision) == y.Get(fact.ApprovalDecision) &&
		!differ(x.Get(fact.ReviewerID), y.Get(fact.ReviewerID)) && !differ(x.Get(fact.ExpiresAt), y.Get(fact.ExpiresAt)) &&
		!differ(x.Get(fact.MaxCalls), y.Get(fact.MaxCalls)) &&
		!differ(fingerprint(x.Get(fact.ApprovalArguments)), fingerprint(y.Get(fact.ApprovalArguments)))
}

func requestID(f *fact.Fact) string {
	if f.Marks&fact.MarkSpanAsRequest != 0 {
		return ""
	}
	return f.Request
}
