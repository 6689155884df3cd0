package spanseal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/sdk/go/attr"
)

// Policy names one version of a policy.
type Policy struct {
	ID, Version string
	// Digest is the SHA-256 of the policy's text.
	Digest [sha256.Size]byte
}

// Verdict is what a policy decides.
type Verdict string

// The verdicts.
const (
	VerdictAllow           Verdict = "allow"
	VerdictWarn            Verdict = "warn"
	VerdictRequireApproval Verdict = "require_approval"
	VerdictBlock           Verdict = "block"
)

// Decision is a policy's verdict on one call.
type Decision struct {
	Policy  Policy
	Verdict Verdict
	// Rules are the ids of those that matched, and Reasons are short codes.
	Rules, Reasons []string
	// Role is the one that a reviewer needs.
	Role string
}

// Allow lets a call run.
func (p Policy) Allow(rules ...string) Decision {
	return Decision{Policy: p, Verdict: VerdictAllow, Rules: rules}
}

// Block refuses a call.
func (p Policy) Block(rules ...string) Decision {
	return Decision{Policy: p, Verdict: VerdictBlock, Rules: rules}
}

// RequireApproval makes a call wait for a person with the role.
func (p Policy) RequireApproval(role string, rules ...string) Decision {
	return Decision{Policy: p, Verdict: VerdictRequireApproval, Rules: rules, Role: role}
}

// Request asks for approval. It holds the arguments as they are: keep it as you keep those.
type Request struct {
	RequestID    string          `json:"request_id"`
	CallID       string          `json:"call_id"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"`
	RequiredRole string          `json:"required_role"`
	RequestedAt  time.Time       `json:"requested_at"`
	// Attributes link the answer to its action.
	Attributes map[string]string `json:"attributes"`
}

func (r Request) approval(decision string) texts {
	return texts(r.Attributes).with(texts{
		attr.RequestID:            r.RequestID,
		attr.ToolCallTool:         r.Tool,
		attr.ApprovalDecision:     decision,
		attr.ApprovalArguments:    string(r.Arguments),
		attr.ApprovalRequiredRole: r.RequiredRole,
		attr.ApprovalRequestedAt:  r.RequestedAt.Format(time.RFC3339Nano),
	})
}

// Reviewer is the person who answers a request.
type Reviewer struct {
	ID    string
	Roles []string
}

// Answer is what [Audit.Answer] returns. It may travel as JSON.
type Answer struct {
	Approved bool    `json:"approved"`
	Request  Request `json:"request"`
}

// PendingError says that a tool did not run, because Request needs an answer first.
type PendingError struct{ Request Request }

func (e *PendingError) Error() string {
	return fmt.Sprintf("%s did not run: it needs approval by %s", e.Request.Tool, e.Request.RequiredRole)
}

// RefusedError says that a tool did not run, and will not.
type RefusedError struct {
	Tool string
	// Code is blocked, approval_rejected or approval_mismatch.
	Code string
}

func (e *RefusedError) Error() string { return e.Tool + " did not run: " + e.Code }
