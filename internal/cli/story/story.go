// Package story tells an action in plain words, for the terminal and for the
// report alike. It says what the records hold, and names what they do not. Every
// character of its text is visible; escaping for HTML is left to the caller.
package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// Brief is one record in a line.
type Brief struct {
	EventID string
	At      time.Time
	// Outcome is as OutcomeOf gives it. Tone is the same, or "attention" where that would reassure.
	Outcome, Tone string
	// Action is what was asked for, or else the tools that were called.
	Action, Resource string
	Requester, Agent string
	// Decision is the one that counts, and says whether it is self-reported.
	Decision string
	// Remark is what a reader should know first.
	Remark string
}

// Story is one action, or one record of another kind.
type Story struct {
	Brief
	// Warnings tell of records that failed their checks, and what to do.
	Warnings []string
	Findings []Finding
	// Claims are statements from senders that were not trusted to make them.
	Claims  []string
	Answers []Answer
	// Comparisons set approved and judged values beside those that ran.
	Comparisons []Comparison
	// Reviews tell who judged its findings, and how.
	Reviews []Review
	Missing string
	// Defaulted are the fields that the collector's settings supplied, and no span.
	Defaulted string
	// Lacks and Assumed are Missing and Defaulted in plain words.
	Lacks, Assumed string
	Timeline       []Moment
	// Records tell of the latest record, those it amends, and its approvals.
	Records []Entry
	IDs     []Answer
}

// Answer is a question, or a label, with what the record says to it.
type Answer struct {
	Question string
	Lines    []string
	// Unknown says that the record does not answer it.
	Unknown bool
}

// Entry is one record of a story.
type Entry struct{ EventID, Recorded, What, Place string }

// Sketch tells a record in a line.
func Sketch(entry *ledger.Entry) Brief {
	e := &entry.Record.AuditEvent
	b := Brief{
		EventID: e.EventID, At: e.Occurred(), Outcome: query.OutcomeOf(entry), Tone: tone(entry),
		Action: action(e), Resource: clause(e.RequestedAction.Resource.ID),
		Requester: clause(e.Actors.Requester.ID), Agent: clause(e.Actors.Agent.ID), Decision: decided(e), Remark: remark(e),
	}
	if entry.Flaw != "" {
		mark(&b, entry)
	}
	return b
}

func action(e *record.Event) string {
	if e.RequestedAction.Action != "" {
		return clause(e.RequestedAction.Action)
	}
	var tools []string
	for _, call := range slices.Concat(e.ToolCalls, e.RefusedCalls) {
		tools = append(tools, call.Tool)
	}
	return clause(slices.Compact(tools)...)
}

// decided leaves out the policy that asked for an approval, unless it alone is self-reported.
func decided(e *record.Event) string {
	byPolicy, byReviewer := e.PolicyAttestation(), e.ApprovalAttestation(&e.Approval)
	policy, approval := attested(spaced(e.Policy.Decision), byPolicy), when(byReviewer != "", attested(string(e.Approval.Decision), byReviewer))
	if e.Policy.Decision == record.PolicyDecisionRequireApproval && byReviewer != "" && (byReviewer == byPolicy || byPolicy != record.AttestationSelfReported) {
		return approval
	}
	return clause(policy, approval)
}

func remark(e *record.Event) string {
	for _, f := range e.Findings { // The weightiest comes first.
		if f.Code == record.FindingCodeApprovalMismatch || f.Code == record.FindingCodePolicyMismatch {
			lines := mismatches(e)
			return phrase(append([]string{Explain(f.Code)}, lines[:min(1, len(lines))]...)...)
		}
		if f.Code.NeedsAttention() {
			return Explain(f.Code)
		}
	}
	switch {
	case e.EventType == record.EventTypeApprovalDecided:
		return attestedDecision(e, &e.Approval) + "."
	case !e.EventType.IsAction():
		return phrase(opt("Reason: %s", e.Ledger.Reason))
	case e.EventType == record.EventTypeActionPending:
		return phrase("Waiting for approval", opt("by %s", e.Approval.RequiredRole)) + "."
	case e.Unresolved():
		return effectUnknown
	case e.ResultNotShown():
		return phrase(when(!undecided(&e.Approval), attestedDecision(e, &e.Approval)+"."), "The telemetry does not show how the call ended.")
	case e.EventType == record.EventTypeActionIncomplete && e.Policy.Decision == "":
		return "No policy decision was seen."
	case e.EventType == record.EventTypeActionIncomplete && len(e.ToolCalls) > 0 && undecided(&e.Approval):
		return "The call waited for an approval and then went on. The telemetry does not show the answer."
	case e.EventType == record.EventTypeActionIncomplete:
		return "The evidence does not show how the action ended."
	case e.EventType == record.EventTypeActionDenied:
		return denial(e)
	case len(e.Findings) > 0:
		return Explain(e.Findings[0].Code)
	case e.EventType == record.EventTypeActionObserved && len(e.ToolCalls) == 0:
		return "Every call was refused."
	case e.EventType == record.EventTypeActionObserved:
		return "No decision was seen, and the catalog requires none; " + Ending(e) + "."
	case e.Approval.Decision == record.ApprovalDecisionApproved:
		return attestedDecision(e, &e.Approval) + "; " + Ending(e) + "."
	default:
		return attested("Allowed by policy", e.PolicyAttestation()) + "; " + Ending(e) + "."
	}
}

// Ending says how the calls ended, and for a success no more than the weakest of them shows.
func Ending(e *record.Event) string {
	rests := func(on record.StatusBasis) bool {
		return e.Execution.Status == record.ExecutionStatusSucceeded && slices.ContainsFunc(e.ToolCalls, func(c record.Call) bool { return c.StatusBasis == on })
	}
	switch {
	case e.ResultNotShown() && !e.ResultUnknown():
		return "unknown (not shown)"
	case rests(record.StatusBasisNoErrorReported):
		return "no error reported"
	case rests(record.StatusBasisFrameworkReported):
		return "succeeded (framework-reported)"
	}
	return spaced(e.Execution.Status)
}

func denial(e *record.Event) string {
	switch a := &e.Approval; {
	case e.Policy.Decision == record.PolicyDecisionBlock:
		return attested("Blocked by policy", e.PolicyAttestation()) + opt(": %s", clause(e.Policy.ReasonCodes...)) + "."
	case !slices.Contains([]record.ApprovalDecision{"", record.ApprovalDecisionApproved, record.ApprovalDecisionPending}, a.Decision):
		return attestedDecision(e, a) + "."
	default:
		return "Every call was refused."
	}
}

// Tell tells a history.
func Tell(d *query.History) Story {
	e := &d.Latest.Record.AuditEvent
	s := Story{
		Brief: Sketch(&d.Latest), Findings: findings(e), Answers: answers(d), Comparisons: comparisons(e), Missing: clause(e.Missing...),
		Defaulted: clause(e.Defaulted...), Timeline: timeline(e), Records: records(d), IDs: ids(e),
	}
	s.Reviews, s.Lacks, s.Assumed = reviews(d), fieldNames(e.Missing), fieldNames(e.Defaulted)
	if flaws := d.Flaws(); len(flaws) > 0 {
		mark(&s.Brief, &flaws[0])
		s.Warnings = warnings(flaws)
	}
	for i := range e.UntrustedClaims {
		s.Claims = append(s.Claims, claim(&e.UntrustedClaims[i]))
	}
	return s
}

func claim(c *record.Claim) string {
	said := clause(opt("policy decision %q", c.Policy.Decision), when(c.Approval.Decision != "", fmt.Sprintf("%q", decision(&c.Approval))))
	return phrase(cmp.Or(c.Sender, "An unauthenticated sender"), "claimed", cmp.Or(said, "details of a policy or an approval")) +
		". It is not trusted for that, so this authorises nothing."
}

func records(d *query.History) []Entry {
	var all []Entry
	add := func(entry *ledger.Entry, what string) {
		e := &entry.Record.AuditEvent
		if entry.Flaw != "" {
			what = strings.ToUpper(query.OutcomeOf(entry)) + ". " + what
		}
		all = append(all, Entry{e.EventID, clock(e.RecordedAt), what, phrase(entry.Claims.ChainID, fmt.Sprintf("#%d", e.Sequence))})
	}
	for i := range d.Approvals {
		e := &d.Approvals[i].Record.AuditEvent
		add(&d.Approvals[i], phrase("Decision:", attestedDecision(e, &e.Approval)))
	}
	versions := append(slices.Clone(d.Earlier), d.Latest)
	held := func(id string) bool {
		return slices.ContainsFunc(versions, func(v ledger.Entry) bool { return v.Claims.EventID == id })
	}
	for i := range versions {
		e := &versions[i].Record.AuditEvent
		for _, id := range e.Replaces() {
			if !held(id) {
				all = append(all, Entry{EventID: id, What: "An earlier record that is no longer held"})
			}
		}
		add(&versions[i], version(e, i == len(versions)-1))
	}
	for i := range d.Reviews {
		add(&d.Reviews[i], "Review by "+person(d.Reviews[i].Record.AuditEvent.Ledger.By))
	}
	return all
}

func version(e *record.Event, latest bool) string {
	label := "Amended later:"
	if latest {
		label = "Latest:"
	}
	codes := make([]string, len(e.Findings))
	for i, f := range e.Findings {
		codes[i] = spaced(f.Code)
	}
	return phrase(label, clause(query.Outcome(e.EventType), opt("result %s", spaced(e.Execution.Status)), clause(slices.Compact(codes)...),
		when(len(e.Missing) > 0, Count(len(e.Missing), "field")+" missing"),
		when(len(e.Correlation.Supersedes) > 0, "joins "+Count(len(e.Correlation.Supersedes), "other record"))))
}

func ids(e *record.Event) []Answer {
	c := &e.Correlation
	var artifacts, entries []string
	for _, entry := range e.Catalog {
		entries = append(entries, phrase(entry.Name, "("+short(entry.Digest)+")"))
	}
	for _, a := range e.Evidence.Artifacts {
		artifacts = append(artifacts, phrase(a.Ref, short(a.Digest)))
	}
	return slices.DeleteFunc([]Answer{
		answer("Organization", noted(e, "scope.organization_ref", e.Scope.OrganizationRef)), answer("Execution", c.ExecutionID), answer("Decision", e.Policy.DecisionID),
		answer("Correlation", when(c.CorrelationID != c.ExecutionID, c.CorrelationID)), answer("Trace", c.TraceID),
		answer("Catalog", entries...), answer("Evidence", append([]string{e.Evidence.ManifestRef}, artifacts...)...),
	}, func(a Answer) bool { return a.Unknown })
}

// answer keeps the lines that say something.
func answer(question string, lines ...string) Answer {
	a := Answer{Question: question}
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			a.Lines = append(a.Lines, phrase(line))
		}
	}
	if a.Unknown = a.Lines == nil; a.Unknown {
		a.Lines = []string{"Not recorded"}
	}
	return a
}
