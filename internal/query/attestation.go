package query

import (
	"slices"

	"github.com/spanseal/spanseal/record"
)

// PolicyAttestation says who vouches for an event's policy decision, or "" if it has none.
func PolicyAttestation(e *record.Event) record.Attestation {
	if e.Policy.Decision == "" {
		return ""
	}
	return attestation(e, record.RolePolicy, e.Policy.Attestation)
}

// ApprovalAttestation says who vouches for one of an event's approvals, or "" if it is not decided.
func ApprovalAttestation(e *record.Event, a *record.Approval) record.Attestation {
	if a.Decision == "" || a.Decision == record.ApprovalDecisionPending {
		return ""
	}
	return attestation(e, record.RoleApproval, a.Attestation)
}

// Attestation is that of the event's weakest decision, or "" if it has none.
func Attestation(e *record.Event) record.Attestation {
	all := []record.Attestation{PolicyAttestation(e), ApprovalAttestation(e, &e.Approval)}
	for i := range e.OtherApprovals {
		all = append(all, ApprovalAttestation(e, &e.OtherApprovals[i]))
	}
	if slices.Contains(all, record.AttestationSelfReported) {
		return record.AttestationSelfReported
	}
	return slices.Max(all)
}

// attestation goes by the steps where a record of version 1.0.0 states none. Such
// a record does not say which step of a role decided, so each must name its sender.
func attestation(e *record.Event, role record.Role, stated record.Attestation) record.Attestation {
	if stated != "" {
		return stated
	}
	found := record.AttestationSelfReported
	for i := range e.Lineage.Steps {
		step := &e.Lineage.Steps[i]
		setAside := func(c record.Claim) bool {
			return c.SpanID == step.SpanID && (role == record.RolePolicy && !c.Policy.IsZero() || role == record.RoleApproval && !c.Approval.IsZero())
		}
		if !slices.Contains(step.Roles, role) || slices.ContainsFunc(e.UntrustedClaims, setAside) {
			continue
		} else if step.Sender == "" {
			return record.AttestationSelfReported
		}
		found = record.AttestationVerifiedSender
	}
	return found
}
