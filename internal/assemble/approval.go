package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// approval is one decision on a request, or a request that has none yet.
type approval struct {
	record.Approval
	// request tells requests apart, also where they have no id.
	request string
	// arguments is the fingerprint of what was put to the reviewer, or "".
	arguments string
	// decided and expires are zero where they are not known.
	decided, expires time.Time
	// since orders approvals: when it was decided, or else first heard of.
	since time.Time
	// inferred says that only a dialect gave the decision.
	inferred bool
}

func (a *approval) granted() bool { return a.Decision == record.ApprovalDecisionApproved }
func (a *approval) open() bool {
	return a.Decision == "" || a.Decision == record.ApprovalDecisionPending
}
func (a *approval) refused() bool { return !a.granted() && !a.open() }

// request is the spans of one approval request.
type request struct {
	id        string
	first     *fact.Fact
	undecided []*fact.Fact
	// decisions holds the spans of each distinct decision.
	decisions [][]*fact.Fact
}

// approvals returns the action's approvals, oldest first.
func (b *builder) approvals(a Action) []approval {
	var all []approval
	for _, r := range b.requests(a) {
		if len(r.decisions) == 0 {
			if one := b.approval(r, nil); !one.IsZero() {
				all = append(all, one)
			}
		}
		for _, decided := range r.decisions {
			all = append(all, b.approval(r, decided))
		}
	}
	slices.SortStableFunc(all, func(x, y approval) int { return x.since.Compare(y.since) })
	// A reviewer's yes and no on one request stand against each other, unless
	// the later one says by what right it overturns the earlier.
	for i := range all {
		later := &all[i]
		if later.Override.IsZero() && later.Appeal.IsZero() && slices.ContainsFunc(all[:i], func(earlier approval) bool {
			return earlier.request == later.request && earlier.granted() != later.granted() &&
				(earlier.Decision == record.ApprovalDecisionRejected || later.Decision == record.ApprovalDecisionRejected)
		}) {
			b.find(record.FindingCodeConflictingEvidence, fact.ApprovalDecision.Spec().Path)
		}
	}
	return all
}

// maxApprovals bounds the requests and decisions of one action, each of which
// is held against every attempt.
const maxApprovals = 128

// requests sorts the spans that speak of approval by request. Spans that name
// no request join the action's request if there is only one.
func (b *builder) requests(a Action) []*request {
	var only string
	for _, m := range a.Members {
		if m.Request == "" || !m.counts(fact.ApprovalDecision) || m.Request == only {
			continue
		}
		if only != "" {
			only = ""
			break
		}
		only = m.Request
	}
	var all []*request
	count := 0
	for _, m := range a.Members {
		if !m.counts(fact.ApprovalDecision) || m.Request == "" && m.Roles()&fact.RoleApproval == 0 {
			continue
		}
		id := cmp.Or(m.Request, only)
		i := slices.IndexFunc(all, func(r *request) bool { return r.id == id })
		if i < 0 {
			if count++; count > maxApprovals {
				continue
			}
			i, all = len(all), append(all, &request{id: id, first: m.Fact})
		}
		r := all[i]
		if r.first.Request == "" && m.Request != "" {
			r.first = m.Fact
		}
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

// sameDecision reports whether two spans tell of one decision by one reviewer.
func sameDecision(x, y *fact.Fact) bool {
	first, second := x.Get(fact.ReviewerID), y.Get(fact.ReviewerID)
	return x.Get(fact.ApprovalDecision) == y.Get(fact.ApprovalDecision) && (first == second || first == "" || second == "")
}

// approval reads one decision. What the request said fills in what the decision does not.
func (b *builder) approval(r *request, decided []*fact.Fact) approval {
	s := sheet{b: b}
	for _, f := range decided {
		s.offerAll(f, fact.RoleApproval, rankOwn)
	}
	// A request may be extended or reassigned, so its latest word counts.
	for i, f := range slices.Backward(r.undecided) {
		s.offerAll(f, fact.RoleApproval, rankContext+rank(min(len(r.undecided)-i, fact.MaxSpans)))
	}
	a := approval{
		Approval: s.approval(), request: r.id, arguments: fingerprint(s.raw(fact.ApprovalArguments)),
		since: time.Unix(0, r.first.Start),
	}
	a.RequestID = requestID(r.first)
	if len(decided) > 0 {
		a.inferred = s.values[fact.ApprovalDecision].Flags&fact.FlagInferred != 0
		if a.DecidedAt == "" {
			a.DecidedAt = defaultTime(decided[0], fact.DecidedAt)
		}
		a.decided, _ = record.ParseTime(a.DecidedAt)
		a.since = cmp.Or(a.decided, time.Unix(0, decided[0].End))
	}
	if a.ExpiresAt != "" {
		a.expires, _ = record.ParseTime(a.ExpiresAt)
	}
	return a
}

func requestID(f *fact.Fact) string {
	if f.Marks&fact.MarkSpanAsRequest != 0 {
		return ""
	}
	return f.Request
}

func (s *sheet) approval() record.Approval {
	return record.Approval{
		Decision: record.ApprovalDecision(s.text(fact.ApprovalDecision)),
		Reviewer: record.Reviewer{
			ID: s.text(fact.ReviewerID), Type: record.ActorType(s.text(fact.ReviewerType)), Roles: s.list(fact.ReviewerRoles),
		},
		RequiredRole:            s.text(fact.RequiredRole),
		RequestedAt:             s.text(fact.RequestedAt),
		DecidedAt:               s.text(fact.DecidedAt),
		ExpiresAt:               s.text(fact.ExpiresAt),
		ArgumentsDigest:         s.text(fact.ApprovalArguments),
		Parameters:              s.parameters(fact.ApprovalParameters),
		PresentedEvidenceDigest: s.text(fact.PresentedEvidence),
		PreviewShown:            s.boolean(fact.PreviewShown),
		ReasonCode:              s.text(fact.ApprovalReason),
		ReassignedFrom:          s.text(fact.ReassignedFrom),
		Override:                record.Override{AuthorityReference: s.text(fact.OverrideAuthority)},
		Appeal:                  record.Appeal{Status: s.text(fact.AppealStatus)},
	}
}

// checkReviewer adds what an auditor should know of who approved.
func (b *builder) checkReviewer(e *record.Event) {
	if e.Approval.Decision != record.ApprovalDecisionApproved {
		return
	}
	reviewer, actors := &e.Approval.Reviewer, &e.Actors
	if reviewer.ID != "" && slices.Contains([]string{actors.Requester.ID, actors.DelegatedUser.ID, actors.Agent.ID}, reviewer.ID) {
		b.find(record.FindingCodeSelfApproval, fact.ReviewerID.Spec().Path)
	}
	if reviewer.Roles == nil {
		b.find(record.FindingCodeReviewerRoleUnverified, fact.ReviewerRoles.Spec().Path)
	}
}
