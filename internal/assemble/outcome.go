package assemble

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// outcome fills in the execution and, with all findings made, the event's type.
// observed says that its calls are all in the catalog, and that it shows no decision.
func (b *builder) outcome(e *record.Event, a Action, s *merger, calls []call, observed bool) {
	x := &e.Execution
	x.Rollback.Ref, x.IncidentRef = s.text(fact.RollbackRef), s.text(fact.IncidentRef)
	for _, m := range a.Members {
		b.state(x, m.Fact)
	}
	ran := slices.ContainsFunc(calls, func(c call) bool { return c.status != record.CallStatusNotStarted })
	refused := !ran && (len(calls) > 0 || e.Policy.Decision == record.PolicyDecisionBlock || isRefusal(e.Approval.Decision))
	pending := !ran && e.Policy.Decision != record.PolicyDecisionBlock && (e.Approval.Decision == record.ApprovalDecisionPending ||
		e.Approval.Decision == "" && e.Policy.Decision == record.PolicyDecisionRequireApproval && !b.resumed)
	b.checkClaims(x, len(calls), ran, refused)

	worst := record.SeverityInforms
	for _, f := range b.findings {
		worst = max(worst, f.Code.Severity())
	}
	// A violation says that a call ran, even if a later link has taken the call away.
	if x.Status == record.ExecutionStatusNotStarted && (ran || worst == record.SeverityViolation) {
		x.Status = ""
	}
	switch {
	case ran:
		x.Status = cmp.Or(x.Status, statusOf(calls))
	case (refused || pending) && worst != record.SeverityViolation:
		x.Status = cmp.Or(x.Status, record.ExecutionStatusNotStarted)
	default:
		x.Status = cmp.Or(x.Status, record.ExecutionStatusUnknown)
	}
	x.BusinessOutcome = cmp.Or(x.BusinessOutcome, record.OutcomeUnknown)

	switch {
	case worst == record.SeverityViolation:
		e.EventType = record.EventTypeActionViolation
	case pending:
		e.EventType = record.EventTypeActionPending
	case observed && worst == record.SeverityInforms:
		e.EventType = record.EventTypeActionObserved
	case worst == record.SeverityIncomplete, b.unproven, e.Policy.Decision == "", !ran && !refused && x.Status != record.ExecutionStatusNotStarted:
		e.EventType = record.EventTypeActionIncomplete
	case refused:
		e.EventType, x.BusinessOutcome = record.EventTypeActionDenied, record.OutcomeNotAchieved
	default:
		e.EventType = record.EventTypeActionCompleted
	}
}

func isRefusal(d record.ApprovalDecision) bool {
	return (&approval{Approval: record.Approval{Decision: d}}).refused()
}

// state takes what one span says of the result. A later word replaces an
// earlier "unknown" or "not_started"; two results that differ are a conflict.
func (b *builder) state(x *record.Execution, f *fact.Fact) {
	for i := range f.Values {
		v := &f.Values[i]
		if !v.Usable() {
			continue
		}
		switch v.Field {
		case fact.ExecutionStatus:
			x.Status = advance(b, v, x.Status)
		case fact.Outcome:
			x.BusinessOutcome = advance(b, v, x.BusinessOutcome)
		case fact.RollbackStatus:
			x.Rollback.Status = b.text(v)
		case fact.CallCount:
			if count, _ := strconv.ParseInt(v.Text, 10, 64); x.CallCount == nil || count > *x.CallCount {
				x.CallCount = &count
			}
		default:
		}
	}
}

func advance[T ~string](b *builder, v *fact.Value, held T) T {
	switch {
	case held == "" || held == "unknown" || held == "not_started":
	case v.Text == "unknown":
		return held
	case v.Text != string(held):
		b.find(record.FindingCodeConflictingEvidence, v.Field.Spec().Path)
	}
	return T(v.Text)
}

// checkClaims holds what spans state of the result against the calls that they show.
func (b *builder) checkClaims(x *record.Execution, calls int, ran, refused bool) {
	if x.CallCount != nil && int64(calls) < *x.CallCount {
		b.find(record.FindingCodeCallsMissing, fact.CallCount.Spec().Path)
	}
	if !ran && (x.BusinessOutcome == record.OutcomeAchieved || x.BusinessOutcome == record.OutcomePartiallyAchieved) {
		b.find(record.FindingCodeOutcomeWithoutEffect, fact.Outcome.Spec().Path)
	}
	worked := x.Status == record.ExecutionStatusSucceeded || x.Status == record.ExecutionStatusPartial
	if refused && worked || ran && x.Status == record.ExecutionStatusNotStarted {
		b.find(record.FindingCodeConflictingEvidence, fact.ExecutionStatus.Spec().Path)
	}
}

// statusOf sums up the calls that ran.
func statusOf(calls []call) record.ExecutionStatus {
	has := func(status record.CallStatus) bool {
		return slices.ContainsFunc(calls, func(c call) bool { return c.status == status })
	}
	switch {
	case has(record.CallStatusUnknown):
		return record.ExecutionStatusUnknown
	case !has(record.CallStatusFailed):
		return record.ExecutionStatusSucceeded
	case has(record.CallStatusSucceeded):
		return record.ExecutionStatusPartial
	}
	return record.ExecutionStatusFailed
}
