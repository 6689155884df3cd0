package record

import "slices"

// PolicyAttestation says who vouches for an event's policy decision, or "" if it has none.
func (e *Event) PolicyAttestation() Attestation {
	if e.Policy.Decision == "" {
		return ""
	}
	return e.attestation(RolePolicy, e.Policy.Attestation)
}

// ApprovalAttestation says who vouches for one of an event's approvals, or "" if it is not decided.
func (e *Event) ApprovalAttestation(a *Approval) Attestation {
	if !a.isDecided() {
		return ""
	}
	return e.attestation(RoleApproval, a.Attestation)
}

// Attestation is that of the event's weakest decision, or "" if it has none.
func (e *Event) Attestation() Attestation {
	all := []Attestation{e.PolicyAttestation(), e.ApprovalAttestation(&e.Approval)}
	for i := range e.OtherApprovals {
		all = append(all, e.ApprovalAttestation(&e.OtherApprovals[i]))
	}
	if slices.Contains(all, AttestationSelfReported) {
		return AttestationSelfReported
	}
	return slices.Max(all)
}

// attestsBySteps reports whether a decision states no attestation.
func (e *Event) attestsBySteps() bool {
	unstated := func(a *Approval) bool { return a.isDecided() && a.Attestation == "" }
	return e.Policy.Decision != "" && e.Policy.Attestation == "" || unstated(&e.Approval) || some(e.OtherApprovals, unstated)
}

func (a *Approval) isDecided() bool { return a.Decision != "" && a.Decision != ApprovalDecisionPending }

// attestation goes by the steps where a record of version 1.0.0 states none. Such
// a record does not say which step of a role decided, so each must name its sender.
func (e *Event) attestation(role Role, stated Attestation) Attestation {
	if stated != "" {
		return stated
	}
	found := AttestationSelfReported
	for i := range e.Lineage.Steps {
		step := &e.Lineage.Steps[i]
		setAside := func(c Claim) bool {
			return c.SpanID == step.SpanID && (role == RolePolicy && !c.Policy.IsZero() || role == RoleApproval && !c.Approval.IsZero())
		}
		if !slices.Contains(step.Roles, role) || slices.ContainsFunc(e.UntrustedClaims, setAside) {
			continue
		} else if step.Sender == "" {
			return AttestationSelfReported
		}
		found = AttestationVerifiedSender
	}
	return found
}
