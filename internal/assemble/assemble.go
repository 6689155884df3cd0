// Package assemble makes audit events from facts. It is pure: the same facts,
// in any order and however often repeated, give the same events, but that a
// parent's Verdict can keep one a violation. It reads no clock and no disk, and
// leaves an event's id and parent to its caller.
package assemble

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// DefaultSkew is Settings.Skew unless the operator sets it.
const DefaultSkew = 2 * time.Second

// Settings are the operator's part in every event.
type Settings struct {
	// Defaults supplies shared fields that nothing else does. It may be nil.
	Defaults *fact.Fact
	// Agents have defaults that go before those. The first that fits counts.
	Agents []fact.AgentDefaults
	// Skew is how far the clocks of two services may differ.
	Skew        time.Duration
	Fingerprint record.Fingerprinting
	// Verified has the roles for which the operator names each sender, by the
	// name as facts hold it.
	Verified map[string]fact.Role
}

// builder collects the remarks on one event while its parts are made.
type builder struct {
	settings   *Settings
	findings   []record.Finding
	redactions []record.Redaction
	// standIns are the paths of ids that no span supplied.
	standIns []string
	// defaulted are the paths of fields that only the defaults supplied.
	defaulted []string
	// policyInferred says that only a dialect gave the policy decision.
	policyInferred bool
	// judged holds the fingerprints of the arguments that the policy was given.
	judged []string
	// guessed are the members that only time and order place in the action.
	guessed    map[*fact.Fact]bool
	violations []violation
	// resumed says that a call which paused for approval waits no longer.
	resumed bool
	// asking has the witnesses whose tool asked for an approval that is not known to be granted.
	asking map[witness]bool
	// unproven says that a call went on after a pause, and nothing shows that it was allowed to or was stopped.
	unproven bool
	// entries are those of the catalog that were used.
	entries []fact.Cataloged
	// parameterBytes counts the parameters so far.
	parameterBytes int
	// redacted has the flags of each field that are already in redactions.
	redacted [fact.FieldCount]fact.Flag
}

// Action returns the first event of an action, given what its Context returns.
func (s *Settings) Action(a Action, context []*fact.Fact) record.Event {
	e, _ := s.Amend(a, context, Verdict{})
	return e
}

// Amend is Action for an event that replaces records with the verdict parent. It
// also returns the event's own verdict.
func (s *Settings) Amend(a Action, context []*fact.Fact, parent Verdict) (record.Event, Verdict) {
	b, a := builder{settings: s}, a.withAnswer(context)
	var e record.Event
	shared := merger{b: &b}
	b.common(&e, a, context, &shared)
	b.request(&e, &shared)
	j := b.judge(&e, a)
	verdict := b.uphold(a, &j, parent)
	for i := range j.approvals {
		if i == j.governing {
			e.Approval = j.approvals[i].Approval
		} else {
			e.OtherApprovals = append(e.OtherApprovals, j.approvals[i].Approval)
		}
	}
	if j.governing < 0 && e.Policy.Decision == record.PolicyDecisionRequireApproval {
		e.Approval.RequestID = namedRequest(a)
	}
	b.checkReviewer(&e)
	if a.overshared > 0 {
		b.exceeded("approval.request_id", a.overshared)
	}
	b.outcome(&e, a, &shared, j.calls, b.expect(&e, a, &j))
	b.finish(&e)
	return e, verdict
}

// Approval returns the event of one decided approval, from that fact alone.
func (s *Settings) Approval(f *fact.Fact) record.Event {
	a := Action{Key: f.Home(), Members: []Member{{Fact: f}}}
	b := builder{settings: s}
	e := record.Event{EventType: record.EventTypeApprovalDecided, ToolCalls: []record.Call{}}
	shared := merger{b: &b}
	b.common(&e, a, nil, &shared)
	b.request(&e, &shared)
	e.Policy.DecisionID = b.decisionID(a)
	e.Approval = b.approvals(a)[0].Approval
	b.checkReviewer(&e)
	b.finish(&e)
	return e
}

// finish writes the remarks into the event, each once and in a fixed order.
func (b *builder) finish(e *record.Event) {
	slices.SortFunc(b.findings, func(x, y record.Finding) int {
		return cmp.Or(cmp.Compare(y.Code.Severity(), x.Code.Severity()), cmp.Compare(x.Code, y.Code),
			strings.Compare(x.Path, y.Path), cmp.Compare(y.Count, x.Count))
	})
	e.Findings = append([]record.Finding{}, slices.CompactFunc(b.findings, func(x, y record.Finding) bool {
		return x.Code == y.Code && x.Path == y.Path
	})...)
	unknown := 0
	e.Findings = slices.DeleteFunc(e.Findings, func(f record.Finding) bool {
		if f.Code != record.FindingCodeUnknownAttribute {
			return false
		}
		unknown++
		return unknown > fact.MaxUnknownNames
	})
	b.listEntries(e)
	slices.Sort(b.defaulted)
	e.Defaulted = slices.Compact(b.defaulted)

	slices.SortFunc(b.redactions, func(x, y record.Redaction) int {
		return cmp.Or(strings.Compare(x.Path, y.Path), cmp.Compare(x.Method, y.Method))
	})
	e.Privacy.RedactionStatus, e.Privacy.Redactions = record.RedactionStatusNone, []record.Redaction{}
	if len(b.redactions) > 0 {
		e.Privacy.RedactionStatus, e.Privacy.Redactions = record.RedactionStatusRedacted, slices.Compact(b.redactions)
	}
	e.Privacy.Fingerprint = b.settings.Fingerprint

	e.Missing = append(e.ListMissing(), b.standIns...)
	slices.Sort(e.Missing)
	e.Missing = slices.Compact(e.Missing)
}

func (b *builder) find(code record.FindingCode, path string) {
	b.findings = append(b.findings, record.Finding{Code: code, Path: path})
}

func (b *builder) exceeded(path string, count int) {
	b.findings = append(b.findings, record.Finding{Code: record.FindingCodeLimitExceeded, Path: path, Count: int64(count)})
}

// remark turns a value's flags into findings.
func (b *builder) remark(v *fact.Value) {
	switch spec := v.Field.Spec(); {
	case v.Field == fact.UnknownAttribute:
		b.find(record.FindingCodeUnknownAttribute, v.Text)
	case v.Flags&fact.FlagInvalid != 0:
		b.find(record.FindingCodeInvalidValue, spec.Path)
	case v.Flags&fact.FlagUntrusted != 0 && v.Field == fact.Organization:
		b.find(record.FindingCodeUntrustedClaim, spec.Path)
	case v.Flags&fact.FlagUntrusted != 0:
	case v.Flags&fact.FlagOverflow != 0:
		count, _ := strconv.Atoi(v.Text)
		b.exceeded(spec.Path, count)
	case spec.Kind == fact.KindID:
		b.use(v)
	}
}

const strippedFlags = fact.FlagMasked | fact.FlagPseudonym | fact.FlagFingerprint

// use notes what was stripped from a value that goes into the event.
func (b *builder) use(v *fact.Value) {
	if fresh := v.Flags & strippedFlags &^ b.redacted[v.Field]; fresh != 0 {
		b.redacted[v.Field] |= fresh
		b.redact(v.Field.Spec().Path, fresh)
	}
}

func (b *builder) redact(path string, flags fact.Flag) {
	for i, method := range [...]record.RedactionMethod{
		record.RedactionMethodMask, record.RedactionMethodPseudonym, record.RedactionMethodFingerprint,
	} {
		if flags&(fact.FlagMasked<<i) != 0 {
			b.redactions = append(b.redactions, record.Redaction{Path: path, Method: method})
		}
	}
}

func timeText(nanos int64) string { return record.Time(time.Unix(0, nanos)) }
