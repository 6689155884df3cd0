package story

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// answers answers the nine questions that an incident raises.
func answers(d *query.History) []Answer {
	e := &d.Latest.Record.AuditEvent
	approved := answer("Who approved what?", approvals(d)...)
	if !e.EventType.IsAction() {
		return slices.DeleteFunc(append([]Answer{answer("Who asked?", asked(e)...), approved}, adminRecord(&e.Ledger)...), func(a Answer) bool { return a.Unknown })
	}
	return []Answer{
		answer("Who asked?", asked(e)...),
		answer("Were they allowed to?", allowed(e)...),
		answer("How was it classified?", classified(e)...),
		answer("Did it need approval?", cmp.Or(expected(e), attested(needed[e.Policy.Decision], e.PolicyAttestation()))),
		approved,
		answer("What went to the tool?", append(eachCall(e, true, sent), mismatches(e)...)...),
		answer("What came back?", append(eachCall(e, true, returned), result(e)...)...),
		answer("Was the result checked?", eachCall(e, false, checked)...),
		answer("Which policy applied?", phrase(e.Policy.PolicyID, opt("version %s", e.Policy.PolicyVersion), opt("(%s)", short(e.Policy.PolicyDigest)))),
	}
}

// noted says beside a value that the collector's defaults supplied the field at path.
func noted(e *record.Event, path, value string) string {
	return phrase(value, when(value != "" && slices.Contains(e.Defaulted, path), "(by default)"))
}

func asked(e *record.Event) []string {
	a, r, c := &e.Actors, &e.RequestedAction, &e.Components
	component := func(label string, c record.Component) string { return opt(label+" %s", phrase(c.ID, c.Version)) }
	what := phrase(r.Action, opt("on %s", phrase(r.Resource.Type, r.Resource.ID)), opt("for %s", Money(r.Amount)))
	if what != "" || a.Requester.ID != "" {
		what = phrase(cmp.Or(noted(e, "actors.requester.id", actor(a.Requester)), "An unrecorded requester"), opt("asked for %s", what), opt("on behalf of %s", actor(a.DelegatedUser)))
	}
	return []string{
		what,
		opt("Purpose: %s", clause(noted(e, "requested_action.purpose", r.Purpose), opt("reason given: %s", r.DecisionReason))),
		opt("Requested with %s", pairs(r.Parameters)),
		opt("Agent: %s", clause(phrase(noted(e, "actors.agent.id", a.Agent.ID), opt("version %s", c.Agent.Version)), opt("running as %s", a.ServiceIdentity.ID),
			component("model", c.Model), component("prompt", c.PromptTemplate), component("orchestrator", c.Orchestrator))),
		opt("Delegated by: %s", join(", then ", a.DelegatedBy)),
		opt("Accountable: %s", noted(e, "actors.accountable_owner.id", actor(a.AccountableOwner))),
	}
}

var verdicts = map[record.PolicyDecision]string{
	record.PolicyDecisionAllow:           "Yes, the policy allowed it",
	record.PolicyDecisionWarn:            "Yes, the policy allowed it with a warning",
	record.PolicyDecisionRequireApproval: "Only with approval",
	record.PolicyDecisionBlock:           "No, the policy blocked it",
}

var needed = map[record.PolicyDecision]string{
	record.PolicyDecisionAllow:           "No",
	record.PolicyDecisionWarn:            "No",
	record.PolicyDecisionRequireApproval: "Yes",
	record.PolicyDecisionBlock:           "No, it was blocked outright",
}

// expected says what the operator's catalog makes of a call that no policy sent to a reviewer.
func expected(e *record.Event) string {
	unasked := e.Policy.Decision != record.PolicyDecisionRequireApproval && e.Approval.IsZero() && len(e.Catalog) > 0
	return cmp.Or(when(e.EventType == record.EventTypeActionObserved && len(e.ToolCalls) > 0, "No, not by the catalog"),
		when(unasked && e.HasFinding(record.FindingCodeApprovalNotSeen), "Yes, by the catalog"))
}

func allowed(e *record.Event) []string {
	p := &e.Policy
	return []string{
		cmp.Or(attested(verdicts[p.Decision], e.PolicyAttestation()), when(len(e.RequestedAction.Scopes)+len(p.MatchedRuleIDs)+len(p.ReasonCodes)+len(e.Catalog) > 0, "No policy decision was seen")),
		opt("Rules: %s", clause(p.MatchedRuleIDs...)), opt("Reasons: %s", clause(p.ReasonCodes...)),
		opt("Judged: %s", clause(Money(p.Amount), resource(p.Resource), pairs(p.Parameters), opt("arguments with %s", short(p.ArgumentsDigest)))),
		opt("Scopes: %s", clause(e.RequestedAction.Scopes...)),
	}
}

func classified(e *record.Event) []string {
	r := &e.RequestedAction
	environment := cmp.Or(noted(e, "requested_action.environment", r.Environment), noted(e, "scope.environment", e.Scope.Environment))
	return []string{clause(
		opt("%s operation", r.OperationClass), opt("risk %s", r.RiskCategory),
		opt("data boundary %s", noted(e, "requested_action.data_boundary_ref", r.DataBoundaryRef)),
		opt("environment %s", environment), noted(e, "privacy.classification", e.Privacy.Classification),
		when(e.HasLegalHold(), "under legal hold"),
	)}
}

var decisions = map[record.ApprovalDecision]string{
	"":                               "Requested, not decided",
	record.ApprovalDecisionPending:   "Requested, not decided",
	record.ApprovalDecisionApproved:  "Approved",
	record.ApprovalDecisionRejected:  "Rejected",
	record.ApprovalDecisionExpired:   "Approval expired",
	record.ApprovalDecisionCancelled: "Approval cancelled",
}

func undecided(a *record.Approval) bool {
	return a.Decision == "" || a.Decision == record.ApprovalDecisionPending
}

func decision(a *record.Approval) string {
	if undecided(a) {
		return clause(decisions[a.Decision], opt("assigned to %s", a.Reviewer.ID))
	}
	return phrase(decisions[a.Decision], opt("by %s", a.Reviewer.ID))
}

// attested says beside a decision that no verified sender vouches for it.
func attested(decision string, by record.Attestation) string {
	return phrase(decision, when(by == record.AttestationSelfReported, "(self-reported)"))
}

func attestedDecision(e *record.Event, a *record.Approval) string {
	return attested(decision(a), e.ApprovalAttestation(a))
}

func approvals(d *query.History) []string {
	e := &d.Latest.Record.AuditEvent
	lines := approval("", e, &e.Approval)
	for i := range e.OtherApprovals {
		lines = append(lines, approval("Also:", e, &e.OtherApprovals[i])...)
	}
	shown := append([]record.Approval{e.Approval}, e.OtherApprovals...)
	for _, entry := range d.Approvals {
		a := &entry.Record.AuditEvent.Approval
		if !slices.ContainsFunc(shown, func(s record.Approval) bool { return s.RequestID == a.RequestID && s.Decision == a.Decision }) {
			lines = append(lines, approval("In a record of its own, and not in the action's:", &entry.Record.AuditEvent, a)...)
		}
	}
	if lines == nil && (e.Policy.Decision == record.PolicyDecisionRequireApproval || e.Policy.Decision == "" && e.Catalog != nil) {
		return []string{"No approval was seen"}
	} else if lines == nil && e.Policy.Decision != "" {
		return []string{"The policy asked for no approval"}
	}
	return lines
}

func approval(label string, e *record.Event, a *record.Approval) []string {
	if a.IsZero() {
		return nil
	}
	var limit, preview string
	if a.MaxCalls != nil {
		limit = "allows " + Count(*a.MaxCalls, "change")
	}
	if a.PreviewShown != nil {
		preview = cmp.Or(when(*a.PreviewShown, "a preview was shown"), "no preview was shown")
	}
	return []string{
		phrase(label, decision(a), opt("(%s)", join("; ", []string{
			when(e.ApprovalAttestation(a) == record.AttestationSelfReported, "self-reported"),
			clause(string(a.Reviewer.Type), opt("roles: %s", clause(a.Reviewer.Roles...))),
		})), opt("at %s", clock(a.DecidedAt))),
		opt("Covering %s", clause(Money(a.Amount), resource(a.Resource), pairs(a.Parameters), opt("arguments with %s", short(a.ArgumentsDigest)), opt("evidence with %s", short(a.PresentedEvidenceDigest)))),
		opt("Request: %s", clause(a.RequestID, opt("needs the role %s", a.RequiredRole), opt("valid until %s", clock(a.ExpiresAt)), limit, preview,
			opt("reason %s", a.ReasonCode), opt("reassigned from %s", a.ReassignedFrom),
			opt("overridden under %s", a.Override.AuthorityReference), opt("appeal %s", a.Appeal.Status))),
	}
}

// eachCall tells each call, under its name where there are several.
func eachCall(e *record.Event, refused bool, tell func(*record.Event, *record.Call) []string) []string {
	calls := e.ToolCalls
	if refused {
		calls = slices.Concat(calls, e.RefusedCalls)
	}
	if len(calls) == 0 {
		return []string{"No tool call was seen"}
	}
	var lines []string
	for i := range calls {
		for _, line := range tell(e, &calls[i]) {
			if line != "" {
				lines = append(lines, phrase(when(len(calls) > 1, calls[i].CallID+":"), line))
			}
		}
	}
	return lines
}

func sent(e *record.Event, c *record.Call) []string {
	// Unequal digests may only be of different kinds, so the finding decides.
	var compared string
	same, mismatch := c.ArgumentsDigest == e.Approval.ArgumentsDigest, e.HasFinding(record.FindingCodeApprovalMismatch)
	if e.Approval.Decision == record.ApprovalDecisionApproved && c.ArgumentsDigest != "" {
		compared = cmp.Or(when(same && !mismatch, "the same as approved"),
			when(!same && mismatch && len(e.ToolCalls) == 1, "not the same as approved"))
	}
	if c.ArgumentsDigest != "" && c.ArgumentsDigest != e.Policy.ArgumentsDigest && len(e.ToolCalls) == 1 && e.HasFinding(record.FindingCodePolicyMismatch) {
		compared = clause(compared, "not those that the policy judged")
	}
	return []string{
		clause(phrase(cmp.Or(c.Tool, "An unnamed tool"), c.ToolVersion), Money(c.Amount), resource(c.Resource), pairs(c.Parameters),
			when(c.Status == record.CallStatusNotStarted, "never started"), when(c.Attempts > 1, Count(c.Attempts, "attempt"))),
		opt("Arguments: %s", clause(short(c.ArgumentsDigest), compared)),
	}
}

var endings = map[record.CallStatus]string{
	record.CallStatusSucceeded:  "Succeeded",
	record.CallStatusFailed:     "Failed",
	record.CallStatusUnknown:    "Unknown: it may or may not have taken effect",
	record.CallStatusNotStarted: "Refused before it started",
}

// bases say no more than a status rests on.
var bases = map[record.StatusBasis]string{
	record.StatusBasisFrameworkReported: "The framework reported a success",
	record.StatusBasisNoErrorReported:   "No error was reported",
	record.StatusBasisInterrupted:       "Unknown: it ended with a timeout or another error that leaves open whether it took effect",
	record.StatusBasisNotShown:          "Unknown: the telemetry does not show how it ended",
}

func returned(_ *record.Event, c *record.Call) []string {
	lines := []string{clause(cmp.Or(bases[c.StatusBasis], endings[c.Status]), opt("provider status %s", c.ProviderStatus), opt("error %s", c.ErrorCode),
		opt("result with %s", short(c.ResultDigest)))}
	for _, effect := range c.DownstreamEffects {
		lines = append(lines, clause(phrase("Change", opt("in %s", effect.System)), opt("receipt %s", effect.ReceiptRef),
			phrase(opt("from %s", short(effect.BeforeDigest)), opt("to %s", short(effect.AfterDigest)))))
	}
	return lines
}

func result(e *record.Event) []string {
	x := &e.Execution
	return []string{
		opt("Business outcome: %s", spaced(x.BusinessOutcome)),
		opt("Rollback: %s", clause(x.Rollback.Status, x.Rollback.Ref)), opt("Incident: %s", x.IncidentRef),
	}
}

func checked(e *record.Event, c *record.Call) []string {
	var verdict string
	switch back := &c.ReadBack; {
	case c.Confirmation == record.ConfirmationVerified:
		verdict = "Yes, the state was read back and matched"
	case back.ObservedDigest != "" && back.ExpectedDigest != "" && e.HasFinding(record.FindingCodeStateMismatch):
		verdict = "The state was read back and did not match"
	case !back.IsZero():
		verdict = "A read-back was reported, but it does not confirm the result"
	case c.ReconciledStatus != "":
	case c.Confirmation == record.ConfirmationAccepted && c.StatusBasis == "":
		verdict = "No, the provider accepted the call and no read-back was seen"
	default:
		verdict = "No read-back was seen"
	}
	return []string{
		verdict, opt("Reconciled later as %s", c.ReconciledStatus),
		opt("Seen: %s", clause(pairs(c.ReadBack.State), opt("at %s", clock(c.ReadBack.ObservedAt)), opt("limitation: %s", c.ReadBack.Limitation))),
	}
}
