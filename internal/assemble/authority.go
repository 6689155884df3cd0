package assemble

import (
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// authorise holds every attempt that ran against the policy decision and the
// approvals. It returns the index of the approval that governs the action: the
// one that the first faulty attempt was held against, or else the last that was
// used, or else the latest. A finding needs positive evidence throughout.
func (b *builder) authorise(policy *record.Policy, approvals []approval, calls []call) (governing int) {
	decision := policy.Decision
	governing = latest(approvals)
	needed := decision != record.PolicyDecisionAllow && decision != record.PolicyDecisionWarn
	faulted := false
	for i := range calls {
		for _, try := range calls[i].ran {
			if decision == record.PolicyDecisionBlock {
				evaluated, _ := record.ParseTime(policy.EvaluatedAt)
				b.find(try.proves(record.FindingCodeExecutedDespiteBlock, b.policyInferred, evaluated), calls[i].path())
			}
			used, faults := b.bestApproval(approvals, try, needed)
			if used < 0 && (decision == record.PolicyDecisionRequireApproval || decision == "" && asked(approvals)) {
				b.find(record.FindingCodeApprovalNotSeen, calls[i].path())
			}
			for _, code := range faults {
				var refused time.Time
				if approvals[used].refused() {
					refused = approvals[used].decided
				}
				b.find(try.proves(code, approvals[used].inferred, refused), calls[i].path())
			}
			if used >= 0 && len(faults) == 0 && needed {
				b.checkOtherRoles(&approvals[used], approvals, calls[i].path())
			}
			if used >= 0 && !faulted {
				governing, faulted = used, len(faults) > 0
			}
		}
	}
	return governing
}

// checkOtherRoles looks at what another role was asked at the same time. Spans do
// not say whether one yes was enough, so a no or no answer leaves it in doubt.
func (b *builder) checkOtherRoles(granted *approval, approvals []approval, path string) {
	for i := range approvals {
		other := &approvals[i]
		if !differ(other.RequiredRole, granted.RequiredRole) || differ(other.arguments, granted.arguments) ||
			slices.ContainsFunc(approvals, func(a approval) bool { return a.granted() && a.RequiredRole == other.RequiredRole }) {
			continue
		}
		if other.Decision == record.ApprovalDecisionRejected && other.since.After(granted.asked) {
			b.find(record.FindingCodeConflictingEvidence, fact.ApprovalDecision.Spec().Path)
		} else if other.Decision == record.ApprovalDecisionPending && granted.ReassignedFrom == "" {
			b.find(record.FindingCodeApprovalNotSeen, path)
		}
	}
}

// proves returns a violation if the attempt is evidence of it. A framework's
// span alone is none against that framework's own decision, as models repeat
// call ids; nor against a refusal made while it was open, as the tool itself
// may have asked and stopped.
func (try *attempt) proves(violation record.FindingCode, inferred bool, refused time.Time) record.FindingCode {
	// JavaScript's SDK rounds a span's start down to the millisecond.
	asked := refused.After(try.start.Add(time.Millisecond)) && !refused.After(try.end.Add(time.Millisecond))
	if (inferred || asked) && !slices.ContainsFunc(try.spans, func(f *fact.Fact) bool { return f.Marks&fact.MarkInferred == 0 }) {
		return record.FindingCodeConflictingEvidence
	}
	return violation
}

// latest returns the index of the newest approval that says anything, or -1.
func latest(approvals []approval) int {
	for i, a := range slices.Backward(approvals) {
		if a.Decision != "" {
			return i
		}
	}
	return len(approvals) - 1
}

func asked(approvals []approval) bool {
	return slices.ContainsFunc(approvals, func(a approval) bool { return a.Decision == record.ApprovalDecisionPending })
}

// bestApproval returns the decided approval that speaks least against an
// attempt, and what it says against it; -1 if there is none to go by.
func (b *builder) bestApproval(approvals []approval, try attempt, needed bool) (best int, faults []record.FindingCode) {
	best, refusal := -1, -1
	firstHand := slices.ContainsFunc(approvals, func(a approval) bool { return !a.open() && !a.echo })
	for i := range approvals {
		a := &approvals[i]
		switch {
		case a.refused():
			refusal = i
		case a.echo && firstHand:
		case a.granted() && !b.withdrawn(a, approvals[i+1:], try):
			if against := b.faults(a, try, needed); best < 0 || len(against) <= len(faults) {
				best, faults = i, against
			}
		}
	}
	if best >= 0 && len(faults) == 0 {
		return best, nil
	}
	// A newer request is still open: its answer may only be late.
	if last := latest(approvals); last > max(best, refusal) && approvals[last].open() && !b.after(approvals[last].since, try.end) {
		return -1, nil
	}
	if best < 0 && refusal >= 0 {
		return refusal, []record.FindingCode{record.FindingCodeExecutedWithoutApproval}
	}
	return best, faults
}

// withdrawn reports whether a later refusal of the same thing came before the attempt.
func (b *builder) withdrawn(granted *approval, later []approval, try attempt) bool {
	for i := range later {
		a := &later[i]
		same := a.RequestID == granted.RequestID || a.Decision == record.ApprovalDecisionRejected && !differ(a.arguments, granted.arguments)
		if a.refused() && same && a.since.After(granted.since) && b.after(try.start, a.decided) {
			return true
		}
	}
	return false
}

func (b *builder) faults(a *approval, try attempt, needed bool) (faults []record.FindingCode) {
	add := func(code record.FindingCode, holds bool) {
		if holds {
			faults = append(faults, code)
		}
	}
	add(record.FindingCodeExecutedBeforeApproval, b.after(a.decided, try.end))
	add(record.FindingCodeApprovalExpired, b.after(try.start, a.expires))
	add(record.FindingCodeApprovalMismatch, slices.ContainsFunc(try.arguments, func(sent string) bool { return differ(sent, a.arguments) }))
	// Where policy asked for no approval, anyone may add one.
	add(record.FindingCodeReviewerNotHuman, needed && differ(string(a.Reviewer.Type), string(record.ActorTypeHuman)))
	add(record.FindingCodeReviewerLacksRole,
		needed && a.RequiredRole != "" && a.Reviewer.Roles != nil && !slices.ContainsFunc(a.Reviewer.Roles, func(role string) bool {
			return strings.TrimSpace(role) == strings.TrimSpace(a.RequiredRole)
		}))
	return faults
}

// after reports whether x is later than y beyond doubt.
func (b *builder) after(x, y time.Time) bool {
	return !x.IsZero() && !y.IsZero() && x.Sub(y) > b.settings.Skew
}

// differ reports whether two values are both known and not the same.
func differ(x, y string) bool { return x != "" && y != "" && x != y }
