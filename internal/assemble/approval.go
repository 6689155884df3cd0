package assemble

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// approval is one decision on a request, or a request that has none yet.
type approval struct {
	record.Approval
	// arguments is the fingerprint of what was put to the reviewer, or "".
	arguments string
	// decided and expires are zero where they are not known.
	decided, expires time.Time
	// since orders approvals: when it was decided, or else first heard of.
	since time.Time
	// asked is when its request was first heard of.
	asked    time.Time
	standing authority
	// borrowed says that it answered an earlier action, whose request id this one repeats.
	borrowed bool
	// inferred says that only a dialect gave the decision.
	inferred bool
}

// authority is the weight of an approval's source. A yes yields to any decision of more.
type authority uint8

const (
	// authorityEcho is that of a yes on the call's own span that names no reviewer.
	authorityEcho authority = iota
	authoritySelfReported
	authorityVerified
)

func (a *approval) granted() bool { return a.Decision == record.ApprovalDecisionApproved }
func (a *approval) open() bool {
	return a.Decision == "" || a.Decision == record.ApprovalDecisionPending
}
func (a *approval) refused() bool { return !a.granted() && !a.open() }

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
			return earlier.RequestID == later.RequestID && earlier.standing != authorityEcho && later.standing != authorityEcho &&
				earlier.granted() != later.granted() &&
				(earlier.Decision == record.ApprovalDecisionRejected || later.Decision == record.ApprovalDecisionRejected)
		}) {
			b.find(record.FindingCodeConflictingEvidence, fact.ApprovalDecision.Spec().Path)
		}
	}
	return all
}

// approval reads one decision. What the request said fills in what the decision does not.
func (b *builder) approval(r *request, decided []*fact.Fact) approval {
	s, undecided := merger{b: b}, r.undecided
	decided, attestation := b.settings.vouched(decided, fact.ApprovalDecision)
	if len(decided) == 0 {
		undecided, attestation = b.settings.vouched(undecided, fact.ApprovalDecision)
	} else if attestation == record.AttestationVerifiedSender {
		undecided = b.settings.onlyVerified(undecided, fact.RoleApproval)
	}
	for _, f := range decided {
		s.offerAll(f, fact.RoleApproval, rankOwn)
	}
	// A request may be extended or reassigned, so its latest word counts.
	for i, f := range slices.Backward(undecided) {
		s.offerAll(f, fact.RoleApproval, rankContext+rank(min(len(undecided)-i, fact.MaxSpans)))
	}
	resource, amount := s.takeCatalog(s.readDecided(fact.ApprovalArguments, decided, undecided), fact.ApprovalParameters)
	a := approval{
		Approval: s.approval(), arguments: fingerprint(s.raw(fact.ApprovalArguments)),
		since: time.Unix(0, r.first.Start), asked: time.Unix(0, r.first.Start),
	}
	a.Resource, a.Amount = resource, amount
	a.RequestID, a.Attestation, a.standing = r.id, attestation, authoritySelfReported
	if len(decided) > 0 {
		a.inferred = s.values[fact.ApprovalDecision].Flags&fact.FlagInferred != 0
		// A span that repeats a decision can end long after it was made.
		first := slices.MinFunc(decided, func(x, y *fact.Fact) int { return cmp.Compare(x.End, y.End) })
		a.DecidedAt = cmp.Or(a.DecidedAt, endTime(first))
		if attestation == record.AttestationVerifiedSender {
			a.standing = authorityVerified
		}
		if a.granted() && a.Reviewer.ID == "" && !slices.ContainsFunc(decided, func(f *fact.Fact) bool { return f.Report == fact.ReportNone }) {
			a.standing = authorityEcho
		}
		a.borrowed = b.allGuessed(decided)
		a.decided, _ = record.ParseTime(a.DecidedAt)
		a.since = cmp.Or(a.decided, time.Unix(0, first.End))
	}
	if a.ExpiresAt != "" {
		a.expires, _ = record.ParseTime(a.ExpiresAt)
	}
	return a
}

func (s *merger) approval() record.Approval {
	return record.Approval{
		Decision: record.ApprovalDecision(s.text(fact.ApprovalDecision)),
		Reviewer: record.Reviewer{
			ID: s.text(fact.ReviewerID), Type: record.ActorType(s.text(fact.ReviewerType)), Roles: s.list(fact.ReviewerRoles),
		},
		RequiredRole:            s.text(fact.RequiredRole),
		RequestedAt:             s.text(fact.RequestedAt),
		DecidedAt:               s.text(fact.DecidedAt),
		ExpiresAt:               s.text(fact.ExpiresAt),
		MaxCalls:                s.count(fact.MaxCalls),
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

func (s *merger) count(field fact.Field) *int64 {
	text := s.text(field)
	if text == "" {
		return nil
	}
	count, _ := strconv.ParseInt(text, 10, 64) // reading made it
	return &count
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
