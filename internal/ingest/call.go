package ingest

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// standIns are the ids for which the span id can stand in.
var standIns = [...]struct {
	field fact.Field
	mark  fact.Mark
}{
	{fact.DecisionID, fact.MarkSpanAsDecision}, {fact.CallID, fact.MarkSpanAsCall}, {fact.RequestID, fact.MarkSpanAsRequest},
}

// StandIn lets the span id take the place of an id that was not sent. The
// record then lists that id as missing.
func (d *Draft) StandIn(field fact.Field) {
	for _, s := range standIns {
		if s.field == field && *d.id(field) == "" {
			*d.id(field) = hex.EncodeToString(d.SpanID[:])
			if d.Marks |= s.mark; d.Event != 0 {
				*d.id(field) += "-" + strconv.FormatUint(uint64(d.Event), 10)
			}
		}
	}
}

// classify decides what the draft says of a call. ofParent is set for a span
// event that names the same call as its span.
func (d *Draft) classify(ofParent bool) {
	// Taking such a span for context would drop what it reports.
	if d.IsContext() {
		for _, s := range standIns {
			if d.Has(s.field) {
				d.StandIn(s.field)
			}
		}
	}
	if d.IsContext() {
		return
	}
	roles := d.Roles()
	decides := roles&(fact.RoleRequest|fact.RolePolicy|fact.RoleApproval) != 0
	if d.Call == "" {
		// A request or a decision may describe the call that it is about.
		ran := d.Has(fact.CallID) || roles&fact.RoleCall != 0 && (!decides || d.Has(fact.CallStatus) || d.Has(fact.Result))
		if !ran {
			return
		}
		d.StandIn(fact.CallID)
	}
	if d.Report = d.report(roles, decides, ofParent); d.Report == fact.ReportNone || d.Report == fact.ReportFollowUp {
		return
	}
	if !d.Has(fact.Tool) && !ofParent {
		d.setText(fact.Tool, d.name, fact.FlagInferred)
	}
	// The span's own status must not answer for a status that could not be read.
	if d.Has(fact.CallStatus) && d.Get(fact.CallStatus) == "" {
		d.add(fact.CallStatus, 0, string(record.CallStatusUnknown))
	}
}

func (d *Draft) report(roles fact.Role, decides, ofParent bool) fact.Report {
	switch {
	case roles&(fact.RoleCall|fact.RoleFollowUp) == 0 && (decides || ofParent):
		return fact.ReportNone
	case d.refuses() && d.Get(fact.CallStatus) == "", d.waits():
		return fact.ReportNone
	case roles&fact.RoleFollowUp != 0 && roles&fact.RoleCall == 0:
		return fact.ReportFollowUp
	// Such a span may only describe the call that it is about.
	case decides && !d.showsEnd() && d.Status < fact.StatusError && d.asks():
		return fact.ReportNone
	case decides && !d.showsEnd() && d.Status < fact.StatusError:
		return fact.ReportNote
	case d.Has(fact.CallStatus) || d.Has(fact.Arguments) && !ofParent:
		return fact.ReportAttempt
	case ofParent, d.Has(fact.Reconciled),
		roles&fact.RoleFollowUp != 0 && !d.Has(fact.Result),
		roles&fact.RoleOutcome != 0 && roles&fact.RoleCall == 0:
		return fact.ReportNote
	}
	return fact.ReportAttempt
}

// refuses reports whether the span itself says that nothing may run.
func (d *Draft) refuses() bool {
	return d.Get(fact.PolicyDecision) == string(record.PolicyDecisionBlock) || d.waits() ||
		d.DecidesApproval() && d.Get(fact.ApprovalDecision) != string(record.ApprovalDecisionApproved)
}

// waits reports whether the span itself says that its call stopped short, to wait for an approval.
func (d *Draft) waits() bool {
	return d.Get(fact.ApprovalDecision) == string(record.ApprovalDecisionPending) && d.Get(fact.CallStatus) == string(record.CallStatusNotStarted) &&
		!d.Has(fact.Result) && !d.Has(fact.EffectReceipt) && !d.Has(fact.EffectAfter)
}

// asks reports whether the span itself says that the call must wait for an approval.
func (d *Draft) asks() bool {
	return !d.DecidesApproval() &&
		(d.Get(fact.PolicyDecision) == string(record.PolicyDecisionRequireApproval) || d.Get(fact.ApprovalDecision) != "")
}

// showsEnd reports whether the span says anything that only a call that was tried has.
func (d *Draft) showsEnd() bool {
	return slices.ContainsFunc(d.Values, func(v fact.Value) bool {
		return v.Field == fact.Result || v.Field == fact.CallStatus || v.Field == fact.ErrorCode || v.Field == fact.ProviderStatus ||
			v.Field == fact.EffectReceipt || v.Field == fact.EffectAfter
	})
}

func spanStatus(span ptrace.Span) fact.Status {
	switch span.Status().Code() {
	case ptrace.StatusCodeOk:
		return fact.StatusOK
	case ptrace.StatusCodeError:
		status := errorStatus(span.Attributes())
		for _, event := range span.Events().All() {
			status = max(status, errorStatus(event.Attributes()))
		}
		return status
	default:
		return fact.StatusUnset
	}
}

// errorStatus tells an error that leaves the effect open from one that does not.
func errorStatus(attributes pcommon.Map) fact.Status {
	for _, key := range [...]string{"error.type", "exception.type"} {
		if value, ok := attributes.Get(key); ok && interrupted(value.AsString()) {
			return fact.StatusInterrupted
		}
	}
	return fact.StatusError
}

// interrupted knows the error types of timeouts, cancellations and lost
// connections. A refused connection is none: nothing was sent.
func interrupted(errorType string) bool {
	// HTTP's timeouts and gateway errors, DOMException's abort and timeout, and
	// MCP's closed connection and timeout.
	if slices.Contains([]string{"408", "499", "502", "504", "20", "23", "-32000", "-32001"}, errorType) {
		return true
	}
	letters := strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(errorType))
	return !strings.Contains(letters, "refused") && slices.ContainsFunc([]string{
		"timeout", "timedout", "deadline", "cancel", "abort", "interrupted", "keyboardinterrupt", "connection", "connreset", "disconnect",
		"brokenpipe", "epipe", "socket", "unexpectedeof", "eoferror", "eofexception", "unavailable", "netoperror", "networkerror",
		"readerror", "remoteprotocolerror", "incompleteread", "prematureclose",
	}, func(word string) bool { return strings.Contains(letters, word) }) || letters == "eof" || letters == "ioeof"
}
