// Code generated from schema.json. DO NOT EDIT.

package record

// Record is one signed audit event.
type Record struct {
	AuditEvent    Event     `json:"audit_event"`
	Integrity     Integrity `json:"integrity"`
	SchemaVersion string    `json:"schema_version,omitzero"`
}

// Act is what a ledger.* event did.
type Act struct {
	// The actions that an erasure removes.
	ActionIDs []string `json:"action_ids,omitzero"`
	By        Person   `json:"by,omitzero"`
	// The retention classes in force.
	Classes []RetentionClass `json:"classes,omitzero"`
	// How many records a hold covered when it was placed.
	Covered int64 `json:"covered,omitzero"`
	// The events that an erasure removes.
	EventIDs []string `json:"event_ids,omitzero"`
	Export   Export   `json:"export,omitzero"`
	// What a hold covers, now and later. Without it, a hold covers all.
	Filter HoldFilter `json:"filter,omitzero"`
	// The holds that a release ends.
	Holds []string `json:"holds,omitzero"`
	// The records that a prune or an erasure removes.
	Ranges []Range `json:"ranges,omitzero"`
	Reason string  `json:"reason,omitzero"`
	// Whether the act was first written to records that a restore lost, or to another ledger.
	Repeated *bool  `json:"repeated,omitzero"`
	Review   Review `json:"review,omitzero"`
	// Late events of erased actions, which were never stored.
	Withheld []string `json:"withheld,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Act) IsZero() bool {
	return !(v.ActionIDs != nil ||
		!v.By.IsZero() ||
		v.Classes != nil ||
		v.Covered != 0 ||
		v.EventIDs != nil ||
		!v.Export.IsZero() ||
		!v.Filter.IsZero() ||
		v.Holds != nil ||
		v.Ranges != nil ||
		v.Reason != "" ||
		v.Repeated != nil ||
		!v.Review.IsZero() ||
		v.Withheld != nil)
}

// Actor is one identity.
type Actor struct {
	ID   string    `json:"id,omitzero"`
	Type ActorType `json:"type,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Actor) IsZero() bool { return *v == Actor{} }

// ActorType is the kind of an identity.
type ActorType string

// The values of ActorType.
const (
	ActorTypeHuman   ActorType = "human"
	ActorTypeAgent   ActorType = "agent"
	ActorTypeService ActorType = "service"
	ActorTypeRole    ActorType = "role"
)

// ActorTypeValues returns every value, in the schema's order.
func ActorTypeValues() []ActorType {
	return []ActorType{
		ActorTypeHuman,
		ActorTypeAgent,
		ActorTypeService,
		ActorTypeRole,
	}
}

// Actors is who asked, who acted and who answers for it.
type Actors struct {
	AccountableOwner Actor `json:"accountable_owner,omitzero"`
	Agent            Actor `json:"agent,omitzero"`
	// The agents that passed the work down to the acting one, outermost first.
	DelegatedBy     []string `json:"delegated_by,omitzero"`
	DelegatedUser   Actor    `json:"delegated_user,omitzero"`
	Requester       Actor    `json:"requester,omitzero"`
	ServiceIdentity Actor    `json:"service_identity,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Actors) IsZero() bool {
	return !(!v.AccountableOwner.IsZero() ||
		!v.Agent.IsZero() ||
		v.DelegatedBy != nil ||
		!v.DelegatedUser.IsZero() ||
		!v.Requester.IsZero() ||
		!v.ServiceIdentity.IsZero())
}

// Amount is a sum of money.
type Amount struct {
	Currency string `json:"currency,omitzero"`
	Value    string `json:"value,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Amount) IsZero() bool { return *v == Amount{} }

// Appeal is the state of an appeal.
type Appeal struct {
	Status string `json:"status,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Appeal) IsZero() bool { return *v == Appeal{} }

// Approval is a request for review, and its decision.
type Approval struct {
	// As the catalog read it from those arguments.
	Amount          Amount           `json:"amount,omitzero"`
	Appeal          Appeal           `json:"appeal,omitzero"`
	ArgumentsDigest string           `json:"arguments_digest,omitzero"`
	Attestation     Attestation      `json:"attestation,omitzero"`
	DecidedAt       string           `json:"decided_at,omitzero"`
	Decision        ApprovalDecision `json:"decision,omitzero"`
	ExpiresAt       string           `json:"expires_at,omitzero"`
	// How many changes it allows. Without it, one.
	MaxCalls                *int64            `json:"max_calls,omitzero"`
	Override                Override          `json:"override,omitzero"`
	Parameters              map[string]string `json:"parameters,omitzero"`
	PresentedEvidenceDigest string            `json:"presented_evidence_digest,omitzero"`
	PreviewShown            *bool             `json:"preview_shown,omitzero"`
	ReasonCode              string            `json:"reason_code,omitzero"`
	ReassignedFrom          string            `json:"reassigned_from,omitzero"`
	RequestID               string            `json:"request_id,omitzero"`
	RequestedAt             string            `json:"requested_at,omitzero"`
	RequiredRole            string            `json:"required_role,omitzero"`
	// As the catalog read it from those arguments.
	Resource Resource `json:"resource,omitzero"`
	Reviewer Reviewer `json:"reviewer,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Approval) IsZero() bool {
	return !(!v.Amount.IsZero() ||
		!v.Appeal.IsZero() ||
		v.ArgumentsDigest != "" ||
		v.Attestation != "" ||
		v.DecidedAt != "" ||
		v.Decision != "" ||
		v.ExpiresAt != "" ||
		v.MaxCalls != nil ||
		!v.Override.IsZero() ||
		v.Parameters != nil ||
		v.PresentedEvidenceDigest != "" ||
		v.PreviewShown != nil ||
		v.ReasonCode != "" ||
		v.ReassignedFrom != "" ||
		v.RequestID != "" ||
		v.RequestedAt != "" ||
		v.RequiredRole != "" ||
		!v.Resource.IsZero() ||
		!v.Reviewer.IsZero())
}

// ApprovalDecision is the state of an approval.
type ApprovalDecision string

// The values of ApprovalDecision.
const (
	ApprovalDecisionPending   ApprovalDecision = "pending"
	ApprovalDecisionApproved  ApprovalDecision = "approved"
	ApprovalDecisionRejected  ApprovalDecision = "rejected"
	ApprovalDecisionExpired   ApprovalDecision = "expired"
	ApprovalDecisionCancelled ApprovalDecision = "cancelled"
)

// ApprovalDecisionValues returns every value, in the schema's order.
func ApprovalDecisionValues() []ApprovalDecision {
	return []ApprovalDecision{
		ApprovalDecisionPending,
		ApprovalDecisionApproved,
		ApprovalDecisionRejected,
		ApprovalDecisionExpired,
		ApprovalDecisionCancelled,
	}
}

// Artifact is one supporting document.
type Artifact struct {
	Digest string `json:"digest,omitzero"`
	Ref    string `json:"ref,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Artifact) IsZero() bool { return *v == Artifact{} }

// Attestation is whether a decision came from an authenticated sender that the operator named for it.
type Attestation string

// The values of Attestation.
const (
	AttestationVerifiedSender Attestation = "verified_sender"
	AttestationSelfReported   Attestation = "self_reported"
)

// AttestationValues returns every value, in the schema's order.
func AttestationValues() []Attestation {
	return []Attestation{
		AttestationVerifiedSender,
		AttestationSelfReported,
	}
}

// Call is one tool call, with all its attempts.
type Call struct {
	// As the catalog read it from those arguments.
	Amount               Amount            `json:"amount,omitzero"`
	ArgumentsDigest      string            `json:"arguments_digest,omitzero"`
	Attempts             int64             `json:"attempts"`
	CallID               string            `json:"call_id,omitzero"`
	Confirmation         Confirmation      `json:"confirmation,omitzero"`
	DownstreamEffects    []Effect          `json:"downstream_effects,omitzero"`
	EndedAt              string            `json:"ended_at,omitzero"`
	ErrorCode            string            `json:"error_code,omitzero"`
	IdempotencyKeyDigest string            `json:"idempotency_key_digest,omitzero"`
	Parameters           map[string]string `json:"parameters,omitzero"`
	ProviderStatus       string            `json:"provider_status,omitzero"`
	ReadBack             ReadBack          `json:"read_back,omitzero"`
	ReconciledStatus     CallStatus        `json:"reconciled_status,omitzero"`
	// As the catalog read it from those arguments.
	Resource     Resource    `json:"resource,omitzero"`
	ResultDigest string      `json:"result_digest,omitzero"`
	StartedAt    string      `json:"started_at,omitzero"`
	Status       CallStatus  `json:"status"`
	StatusBasis  StatusBasis `json:"status_basis,omitzero"`
	Tool         string      `json:"tool,omitzero"`
	ToolVersion  string      `json:"tool_version,omitzero"`
}

// CallStatus is how a call ended.
type CallStatus string

// The values of CallStatus.
const (
	CallStatusSucceeded  CallStatus = "succeeded"
	CallStatusFailed     CallStatus = "failed"
	CallStatusUnknown    CallStatus = "unknown"
	CallStatusNotStarted CallStatus = "not_started"
)

// CallStatusValues returns every value, in the schema's order.
func CallStatusValues() []CallStatus {
	return []CallStatus{
		CallStatusSucceeded,
		CallStatusFailed,
		CallStatusUnknown,
		CallStatusNotStarted,
	}
}

// CatalogEntry is one entry of the operator's catalog of tools.
type CatalogEntry struct {
	// The SHA-256 of the entry in the form of RFC 8785.
	Digest string `json:"digest,omitzero"`
	Name   string `json:"name,omitzero"`
}

// IsZero reports whether no field is set.
func (v *CatalogEntry) IsZero() bool { return *v == CatalogEntry{} }

// Claim is what a sender said about policy or approval without being trusted for it. It authorises nothing.
type Claim struct {
	Approval Approval `json:"approval,omitzero"`
	Policy   Policy   `json:"policy,omitzero"`
	Sender   string   `json:"sender,omitzero"`
	SpanID   string   `json:"span_id,omitzero"`
}

// Component is one versioned part.
type Component struct {
	ConfigDigest string `json:"config_digest,omitzero"`
	ID           string `json:"id,omitzero"`
	Version      string `json:"version,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Component) IsZero() bool { return *v == Component{} }

// Components is the software that shaped the action.
type Components struct {
	Agent          Component `json:"agent,omitzero"`
	Model          Component `json:"model,omitzero"`
	Orchestrator   Component `json:"orchestrator,omitzero"`
	PromptTemplate Component `json:"prompt_template,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Components) IsZero() bool { return *v == Components{} }

// Confirmation is how well the effect of a call is established.
type Confirmation string

// The values of Confirmation.
const (
	ConfirmationRequested Confirmation = "requested"
	ConfirmationAccepted  Confirmation = "accepted"
	ConfirmationVerified  Confirmation = "verified"
	ConfirmationUnknown   Confirmation = "unknown"
)

// ConfirmationValues returns every value, in the schema's order.
func ConfirmationValues() []Confirmation {
	return []Confirmation{
		ConfirmationRequested,
		ConfirmationAccepted,
		ConfirmationVerified,
		ConfirmationUnknown,
	}
}

// Correlation is the ids that join a record to others and to traces.
type Correlation struct {
	// The same in every record of one action.
	ActionID      string `json:"action_id,omitzero"`
	CorrelationID string `json:"correlation_id,omitzero"`
	ExecutionID   string `json:"execution_id,omitzero"`
	// The record that this one amends.
	ParentEventID string `json:"parent_event_id,omitzero"`
	SpanID        string `json:"span_id,omitzero"`
	// Further records that this one replaces, after a late span joined their actions.
	Supersedes []string `json:"supersedes,omitzero"`
	TraceID    string   `json:"trace_id,omitzero"`
}

// Effect is a change in another system.
type Effect struct {
	AfterDigest  string `json:"after_digest,omitzero"`
	BeforeDigest string `json:"before_digest,omitzero"`
	ReceiptRef   string `json:"receipt_ref,omitzero"`
	System       string `json:"system,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Effect) IsZero() bool { return *v == Effect{} }

// Event is what happened: one action, one approval, or one act of the ledger.
type Event struct {
	Actors Actors `json:"actors,omitzero"`
	// The approval that governs the action.
	Approval Approval `json:"approval,omitzero"`
	// The entries of the operator's catalog that were used.
	Catalog     []CatalogEntry `json:"catalog,omitzero"`
	Components  Components     `json:"components,omitzero"`
	Correlation Correlation    `json:"correlation"`
	// The paths of fields that the operator's defaults supplied, and no span.
	Defaulted []string  `json:"defaulted,omitzero"`
	EventID   string    `json:"event_id,omitzero"`
	EventType EventType `json:"event_type"`
	Evidence  Evidence  `json:"evidence,omitzero"`
	Execution Execution `json:"execution,omitzero"`
	Findings  []Finding `json:"findings"`
	Ledger    Act       `json:"ledger,omitzero"`
	Lineage   Lineage   `json:"lineage,omitzero"`
	// The paths of required fields that no span supplied.
	Missing []string `json:"missing"`
	// The start of the earliest span.
	OccurredAt string `json:"occurred_at,omitzero"`
	// Further requests and decisions, oldest first.
	OtherApprovals []Approval `json:"other_approvals,omitzero"`
	Policy         Policy     `json:"policy,omitzero"`
	Privacy        Privacy    `json:"privacy,omitzero"`
	// When the ledger signed the record.
	RecordedAt string `json:"recorded_at,omitzero"`
	// Calls that were never started.
	RefusedCalls    []Call          `json:"refused_calls,omitzero"`
	RequestedAction RequestedAction `json:"requested_action,omitzero"`
	Scope           Scope           `json:"scope,omitzero"`
	// The position in its chain, from 0.
	Sequence        int64   `json:"sequence"`
	ToolCalls       []Call  `json:"tool_calls"`
	UntrustedClaims []Claim `json:"untrusted_claims,omitzero"`
}

// EventType is whether an action was authorised and what came of it.
type EventType string

// The values of EventType.
const (
	EventTypeActionCompleted  EventType = "agent.action.completed"
	EventTypeActionObserved   EventType = "agent.action.observed"
	EventTypeActionDenied     EventType = "agent.action.denied"
	EventTypeActionPending    EventType = "agent.action.pending"
	EventTypeActionIncomplete EventType = "agent.action.incomplete"
	EventTypeActionViolation  EventType = "agent.action.violation"
	EventTypeApprovalDecided  EventType = "agent.approval.decided"
	EventTypeLedgerHold       EventType = "ledger.hold"
	EventTypeLedgerRelease    EventType = "ledger.release"
	EventTypeLedgerPrune      EventType = "ledger.prune"
	EventTypeLedgerErase      EventType = "ledger.erase"
	EventTypeLedgerRetention  EventType = "ledger.retention"
	EventTypeLedgerReview     EventType = "ledger.review"
	EventTypeLedgerExport     EventType = "ledger.export"
)

// EventTypeValues returns every value, in the schema's order.
func EventTypeValues() []EventType {
	return []EventType{
		EventTypeActionCompleted,
		EventTypeActionObserved,
		EventTypeActionDenied,
		EventTypeActionPending,
		EventTypeActionIncomplete,
		EventTypeActionViolation,
		EventTypeApprovalDecided,
		EventTypeLedgerHold,
		EventTypeLedgerRelease,
		EventTypeLedgerPrune,
		EventTypeLedgerErase,
		EventTypeLedgerRetention,
		EventTypeLedgerReview,
		EventTypeLedgerExport,
	}
}

// Evidence is where supporting material is found.
type Evidence struct {
	Artifacts   []Artifact `json:"artifacts"`
	ManifestRef string     `json:"manifest_ref,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Evidence) IsZero() bool {
	return !(v.Artifacts != nil ||
		v.ManifestRef != "")
}

// Execution is the technical result and the business result.
type Execution struct {
	BusinessOutcome Outcome         `json:"business_outcome"`
	CallCount       *int64          `json:"call_count,omitzero"`
	IncidentRef     string          `json:"incident_ref,omitzero"`
	Rollback        Rollback        `json:"rollback,omitzero"`
	Status          ExecutionStatus `json:"status"`
}

// IsZero reports whether no field is set.
func (v *Execution) IsZero() bool { return *v == Execution{} }

// ExecutionStatus is the technical result of an action.
type ExecutionStatus string

// The values of ExecutionStatus.
const (
	ExecutionStatusSucceeded  ExecutionStatus = "succeeded"
	ExecutionStatusFailed     ExecutionStatus = "failed"
	ExecutionStatusPartial    ExecutionStatus = "partial"
	ExecutionStatusUnknown    ExecutionStatus = "unknown"
	ExecutionStatusNotStarted ExecutionStatus = "not_started"
)

// ExecutionStatusValues returns every value, in the schema's order.
func ExecutionStatusValues() []ExecutionStatus {
	return []ExecutionStatus{
		ExecutionStatusSucceeded,
		ExecutionStatusFailed,
		ExecutionStatusPartial,
		ExecutionStatusUnknown,
		ExecutionStatusNotStarted,
	}
}

// Export is a file of records that was handed out.
type Export struct {
	Digest string       `json:"digest,omitzero"`
	Format ExportFormat `json:"format"`
	// The filters, each as name=value.
	Query   []string `json:"query,omitzero"`
	Records int64    `json:"records"`
}

// IsZero reports whether no field is set.
func (v *Export) IsZero() bool {
	return !(v.Digest != "" ||
		v.Format != "" ||
		v.Query != nil ||
		v.Records != 0)
}

// ExportFormat is the kind of an exported file.
type ExportFormat string

// The values of ExportFormat.
const (
	ExportFormatBundle ExportFormat = "bundle"
	ExportFormatCsv    ExportFormat = "csv"
)

// ExportFormatValues returns every value, in the schema's order.
func ExportFormatValues() []ExportFormat {
	return []ExportFormat{
		ExportFormatBundle,
		ExportFormatCsv,
	}
}

// Finding is something that an auditor should know.
type Finding struct {
	Code FindingCode `json:"code"`
	// How many there were in all, where a limit was exceeded.
	Count int64  `json:"count,omitzero"`
	Path  string `json:"path,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Finding) IsZero() bool { return *v == Finding{} }

// FindingCode is the kind of a finding.
type FindingCode string

// The values of FindingCode.
const (
	FindingCodeExecutedDespiteBlock    FindingCode = "executed_despite_block"
	FindingCodeExecutedWithoutApproval FindingCode = "executed_without_approval"
	FindingCodeExecutedBeforeApproval  FindingCode = "executed_before_approval"
	FindingCodeApprovalExpired         FindingCode = "approval_expired"
	FindingCodeApprovalMismatch        FindingCode = "approval_mismatch"
	FindingCodeReviewerNotHuman        FindingCode = "reviewer_not_human"
	FindingCodeReviewerLacksRole       FindingCode = "reviewer_lacks_role"
	FindingCodeApprovalReused          FindingCode = "approval_reused"
	FindingCodePolicyMismatch          FindingCode = "policy_mismatch"
	FindingCodeViolationDisputed       FindingCode = "violation_disputed"
	FindingCodeApprovalNotSeen         FindingCode = "approval_not_seen"
	FindingCodePolicyNotSeen           FindingCode = "policy_not_seen"
	FindingCodeRuleNotEvaluated        FindingCode = "rule_not_evaluated"
	FindingCodeConflictingEvidence     FindingCode = "conflicting_evidence"
	FindingCodeAmbiguousID             FindingCode = "ambiguous_id"
	FindingCodeCallsMissing            FindingCode = "calls_missing"
	FindingCodeOutcomeWithoutEffect    FindingCode = "outcome_without_effect"
	FindingCodeLimitExceeded           FindingCode = "limit_exceeded"
	FindingCodeEvidenceLost            FindingCode = "evidence_lost"
	FindingCodeSchemaInvalid           FindingCode = "schema_invalid"
	FindingCodeInvalidValue            FindingCode = "invalid_value"
	FindingCodeAttributesDropped       FindingCode = "attributes_dropped"
	FindingCodeStateMismatch           FindingCode = "state_mismatch"
	FindingCodeRetriedWhileUnknown     FindingCode = "retried_while_unknown"
	FindingCodeSelfApproval            FindingCode = "self_approval"
	FindingCodeReviewerRoleUnverified  FindingCode = "reviewer_role_unverified"
	FindingCodeLateEvidence            FindingCode = "late_evidence"
	FindingCodeValuesDiffer            FindingCode = "values_differ"
	FindingCodeUntrustedClaim          FindingCode = "untrusted_claim"
	FindingCodeViolationWithdrawn      FindingCode = "violation_withdrawn"
	FindingCodeUnknownAttribute        FindingCode = "unknown_attribute"
)

// FindingCodeValues returns every value, in the schema's order.
func FindingCodeValues() []FindingCode {
	return []FindingCode{
		FindingCodeExecutedDespiteBlock,
		FindingCodeExecutedWithoutApproval,
		FindingCodeExecutedBeforeApproval,
		FindingCodeApprovalExpired,
		FindingCodeApprovalMismatch,
		FindingCodeReviewerNotHuman,
		FindingCodeReviewerLacksRole,
		FindingCodeApprovalReused,
		FindingCodePolicyMismatch,
		FindingCodeViolationDisputed,
		FindingCodeApprovalNotSeen,
		FindingCodePolicyNotSeen,
		FindingCodeRuleNotEvaluated,
		FindingCodeConflictingEvidence,
		FindingCodeAmbiguousID,
		FindingCodeCallsMissing,
		FindingCodeOutcomeWithoutEffect,
		FindingCodeLimitExceeded,
		FindingCodeEvidenceLost,
		FindingCodeSchemaInvalid,
		FindingCodeInvalidValue,
		FindingCodeAttributesDropped,
		FindingCodeStateMismatch,
		FindingCodeRetriedWhileUnknown,
		FindingCodeSelfApproval,
		FindingCodeReviewerRoleUnverified,
		FindingCodeLateEvidence,
		FindingCodeValuesDiffer,
		FindingCodeUntrustedClaim,
		FindingCodeViolationWithdrawn,
		FindingCodeUnknownAttribute,
	}
}

// Fingerprinting is how fingerprints and pseudonyms were made.
type Fingerprinting struct {
	KeyID  string `json:"key_id,omitzero"`
	Method string `json:"method,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Fingerprinting) IsZero() bool { return *v == Fingerprinting{} }

// HoldFilter is the filters of a hold, under the names of their flags.
type HoldFilter struct {
	Actor        []string      `json:"actor,omitzero"`
	Finding      []FindingCode `json:"finding,omitzero"`
	ID           []string      `json:"id,omitzero"`
	Organization []string      `json:"organization,omitzero"`
	Resource     []string      `json:"resource,omitzero"`
	Since        string        `json:"since,omitzero"`
	Type         []EventType   `json:"type,omitzero"`
	Until        string        `json:"until,omitzero"`
}

// IsZero reports whether no field is set.
func (v *HoldFilter) IsZero() bool {
	return !(v.Actor != nil ||
		v.Finding != nil ||
		v.ID != nil ||
		v.Organization != nil ||
		v.Resource != nil ||
		v.Since != "" ||
		v.Type != nil ||
		v.Until != "")
}

// Integrity is what chains and signs a record.
type Integrity struct {
	Canonicalization  string       `json:"canonicalization,omitzero"`
	ChainID           string       `json:"chain_id,omitzero"`
	HashAlgorithm     string       `json:"hash_algorithm,omitzero"`
	PreviousEventHash string       `json:"previous_event_hash,omitzero"`
	RecordHash        string       `json:"record_hash,omitzero"`
	Signature         Signature    `json:"signature"`
	Verification      Verification `json:"verification"`
}

// Lineage is the spans of a record, earliest first.
type Lineage struct {
	// One entry for each step.
	EventIDs []string `json:"event_ids"`
	Steps    []Step   `json:"steps"`
}

// IsZero reports whether no field is set.
func (v *Lineage) IsZero() bool {
	return !(v.EventIDs != nil ||
		v.Steps != nil)
}

// OperationClass is how far an action reaches.
type OperationClass string

// The values of OperationClass.
const (
	OperationClassRead        OperationClass = "read"
	OperationClassWrite       OperationClass = "write"
	OperationClassOperate     OperationClass = "operate"
	OperationClassDestructive OperationClass = "destructive"
)

// OperationClassValues returns every value, in the schema's order.
func OperationClassValues() []OperationClass {
	return []OperationClass{
		OperationClassRead,
		OperationClassWrite,
		OperationClassOperate,
		OperationClassDestructive,
	}
}

// Outcome is the business result of an action.
type Outcome string

// The values of Outcome.
const (
	OutcomeAchieved          Outcome = "achieved"
	OutcomePartiallyAchieved Outcome = "partially_achieved"
	OutcomeNotAchieved       Outcome = "not_achieved"
	OutcomeUnknown           Outcome = "unknown"
)

// OutcomeValues returns every value, in the schema's order.
func OutcomeValues() []Outcome {
	return []Outcome{
		OutcomeAchieved,
		OutcomePartiallyAchieved,
		OutcomeNotAchieved,
		OutcomeUnknown,
	}
}

// Override is the authority under which a decision was overridden.
type Override struct {
	AuthorityReference string `json:"authority_reference,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Override) IsZero() bool { return *v == Override{} }

// Person is who reviewed, exported or placed a hold. Without an issuer, the key's holder gave the id.
type Person struct {
	ID string `json:"id,omitzero"`
	// The OpenID Connect provider that signed them in.
	Issuer string `json:"issuer,omitzero"`
	Name   string `json:"name,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Person) IsZero() bool { return *v == Person{} }

// Policy is the decision of the policy engine.
type Policy struct {
	// As the catalog read it from those arguments.
	Amount Amount `json:"amount,omitzero"`
	// The arguments of the call that was judged.
	ArgumentsDigest string            `json:"arguments_digest,omitzero"`
	Attestation     Attestation       `json:"attestation,omitzero"`
	Decision        PolicyDecision    `json:"decision,omitzero"`
	DecisionID      string            `json:"decision_id,omitzero"`
	EvaluatedAt     string            `json:"evaluated_at,omitzero"`
	InputsDigest    string            `json:"inputs_digest,omitzero"`
	MatchedRuleIDs  []string          `json:"matched_rule_ids,omitzero"`
	Parameters      map[string]string `json:"parameters,omitzero"`
	PolicyDigest    string            `json:"policy_digest,omitzero"`
	PolicyID        string            `json:"policy_id,omitzero"`
	PolicyVersion   string            `json:"policy_version,omitzero"`
	ReasonCodes     []string          `json:"reason_codes,omitzero"`
	// As the catalog read it from those arguments.
	Resource Resource `json:"resource,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Policy) IsZero() bool {
	return !(!v.Amount.IsZero() ||
		v.ArgumentsDigest != "" ||
		v.Attestation != "" ||
		v.Decision != "" ||
		v.DecisionID != "" ||
		v.EvaluatedAt != "" ||
		v.InputsDigest != "" ||
		v.MatchedRuleIDs != nil ||
		v.Parameters != nil ||
		v.PolicyDigest != "" ||
		v.PolicyID != "" ||
		v.PolicyVersion != "" ||
		v.ReasonCodes != nil ||
		!v.Resource.IsZero())
}

// PolicyDecision is a verdict; the values run from the most lenient to the strictest.
type PolicyDecision string

// The values of PolicyDecision.
const (
	PolicyDecisionAllow           PolicyDecision = "allow"
	PolicyDecisionWarn            PolicyDecision = "warn"
	PolicyDecisionRequireApproval PolicyDecision = "require_approval"
	PolicyDecisionBlock           PolicyDecision = "block"
)

// PolicyDecisionValues returns every value, in the schema's order.
func PolicyDecisionValues() []PolicyDecision {
	return []PolicyDecision{
		PolicyDecisionAllow,
		PolicyDecisionWarn,
		PolicyDecisionRequireApproval,
		PolicyDecisionBlock,
	}
}

// Privacy is how a record is protected, and what was stripped from it.
type Privacy struct {
	AccessPolicyRef string          `json:"access_policy_ref,omitzero"`
	Classification  string          `json:"classification,omitzero"`
	Fingerprint     Fingerprinting  `json:"fingerprint,omitzero"`
	RedactionStatus RedactionStatus `json:"redaction_status"`
	Redactions      []Redaction     `json:"redactions"`
}

// IsZero reports whether no field is set.
func (v *Privacy) IsZero() bool {
	return !(v.AccessPolicyRef != "" ||
		v.Classification != "" ||
		!v.Fingerprint.IsZero() ||
		v.RedactionStatus != "" ||
		v.Redactions != nil)
}

// Range is consecutive records of one segment.
type Range struct {
	ChainID string `json:"chain_id,omitzero"`
	Count   int64  `json:"count"`
	// The SHA-256 of their tombstones' lines.
	Digest string `json:"digest,omitzero"`
	// That of the first.
	Sequence int64 `json:"sequence"`
}

// IsZero reports whether no field is set.
func (v *Range) IsZero() bool { return *v == Range{} }

// ReadBack is the state that was seen after a call.
type ReadBack struct {
	ExpectedDigest string            `json:"expected_digest,omitzero"`
	Limitation     string            `json:"limitation,omitzero"`
	ObservedAt     string            `json:"observed_at,omitzero"`
	ObservedDigest string            `json:"observed_digest,omitzero"`
	State          map[string]string `json:"state,omitzero"`
}

// IsZero reports whether no field is set.
func (v *ReadBack) IsZero() bool {
	return !(v.ExpectedDigest != "" ||
		v.Limitation != "" ||
		v.ObservedAt != "" ||
		v.ObservedDigest != "" ||
		v.State != nil)
}

// Redaction is one stripped field.
type Redaction struct {
	Method RedactionMethod `json:"method"`
	Path   string          `json:"path,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Redaction) IsZero() bool { return *v == Redaction{} }

// RedactionMethod is what stands in place of a stripped value.
type RedactionMethod string

// The values of RedactionMethod.
const (
	RedactionMethodFingerprint RedactionMethod = "fingerprint"
	RedactionMethodMask        RedactionMethod = "mask"
	RedactionMethodPseudonym   RedactionMethod = "pseudonym"
)

// RedactionMethodValues returns every value, in the schema's order.
func RedactionMethodValues() []RedactionMethod {
	return []RedactionMethod{
		RedactionMethodFingerprint,
		RedactionMethodMask,
		RedactionMethodPseudonym,
	}
}

// RedactionStatus is whether anything was stripped.
type RedactionStatus string

// The values of RedactionStatus.
const (
	RedactionStatusNone     RedactionStatus = "none"
	RedactionStatusRedacted RedactionStatus = "redacted"
)

// RedactionStatusValues returns every value, in the schema's order.
func RedactionStatusValues() []RedactionStatus {
	return []RedactionStatus{
		RedactionStatusNone,
		RedactionStatusRedacted,
	}
}

// RequestedAction is what was asked for.
type RequestedAction struct {
	Action          string            `json:"action,omitzero"`
	Amount          Amount            `json:"amount,omitzero"`
	DataBoundaryRef string            `json:"data_boundary_ref,omitzero"`
	DecisionReason  string            `json:"decision_reason,omitzero"`
	Environment     string            `json:"environment,omitzero"`
	OperationClass  OperationClass    `json:"operation_class,omitzero"`
	Parameters      map[string]string `json:"parameters,omitzero"`
	Purpose         string            `json:"purpose,omitzero"`
	Resource        Resource          `json:"resource,omitzero"`
	RiskCategory    string            `json:"risk_category,omitzero"`
	Scopes          []string          `json:"scopes,omitzero"`
}

// IsZero reports whether no field is set.
func (v *RequestedAction) IsZero() bool {
	return !(v.Action != "" ||
		!v.Amount.IsZero() ||
		v.DataBoundaryRef != "" ||
		v.DecisionReason != "" ||
		v.Environment != "" ||
		v.OperationClass != "" ||
		v.Parameters != nil ||
		v.Purpose != "" ||
		!v.Resource.IsZero() ||
		v.RiskCategory != "" ||
		v.Scopes != nil)
}

// Resource is the target of an action.
type Resource struct {
	ID   string `json:"id,omitzero"`
	Type string `json:"type,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Resource) IsZero() bool { return *v == Resource{} }

// RetentionClass is how long the records of a class are kept, and why.
type RetentionClass struct {
	Duration string `json:"duration,omitzero"`
	// Whether the duration is a duty to keep, which no erasure cuts short.
	Mandatory *bool  `json:"mandatory,omitzero"`
	Name      string `json:"name,omitzero"`
	Purpose   string `json:"purpose,omitzero"`
}

// IsZero reports whether no field is set.
func (v *RetentionClass) IsZero() bool { return *v == RetentionClass{} }

// Review is a person's verdict on the findings of one record. The act's reason is their note.
type Review struct {
	EventID string  `json:"event_id,omitzero"`
	Verdict Verdict `json:"verdict"`
}

// IsZero reports whether no field is set.
func (v *Review) IsZero() bool { return *v == Review{} }

// Reviewer is who decided an approval.
type Reviewer struct {
	ID    string    `json:"id,omitzero"`
	Roles []string  `json:"roles,omitzero"`
	Type  ActorType `json:"type,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Reviewer) IsZero() bool {
	return !(v.ID != "" ||
		v.Roles != nil ||
		v.Type != "")
}

// Role is what a step contributed.
type Role string

// The values of Role.
const (
	RoleRequest  Role = "request"
	RolePolicy   Role = "policy"
	RoleApproval Role = "approval"
	RoleToolCall Role = "tool_call"
	RoleFollowUp Role = "follow_up"
	RoleOutcome  Role = "outcome"
)

// RoleValues returns every value, in the schema's order.
func RoleValues() []Role {
	return []Role{
		RoleRequest,
		RolePolicy,
		RoleApproval,
		RoleToolCall,
		RoleFollowUp,
		RoleOutcome,
	}
}

// Rollback is the undoing of an action.
type Rollback struct {
	Ref    string `json:"ref,omitzero"`
	Status string `json:"status,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Rollback) IsZero() bool { return *v == Rollback{} }

// Scope is where a record belongs and how long it is kept.
type Scope struct {
	Environment     string `json:"environment,omitzero"`
	LegalHold       *bool  `json:"legal_hold,omitzero"`
	OrganizationRef string `json:"organization_ref,omitzero"`
	Region          string `json:"region,omitzero"`
	RetentionClass  string `json:"retention_class,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Scope) IsZero() bool { return *v == Scope{} }

// Signature is a signature over the 32 bytes of the record hash.
type Signature struct {
	Algorithm string `json:"algorithm,omitzero"`
	KeyID     string `json:"key_id,omitzero"`
	// For information only: trust comes from the registry.
	PublicKey string `json:"public_key,omitzero"`
	// Standard base64.
	Value string `json:"value,omitzero"`
}

// IsZero reports whether no field is set.
func (v *Signature) IsZero() bool { return *v == Signature{} }

// StatusBasis is what a call's status rests on, where no span stated it.
type StatusBasis string

// The values of StatusBasis.
const (
	StatusBasisFrameworkReported StatusBasis = "framework_reported"
	StatusBasisNoErrorReported   StatusBasis = "no_error_reported"
	StatusBasisInterrupted       StatusBasis = "interrupted"
	StatusBasisNotShown          StatusBasis = "not_shown"
)

// StatusBasisValues returns every value, in the schema's order.
func StatusBasisValues() []StatusBasis {
	return []StatusBasis{
		StatusBasisFrameworkReported,
		StatusBasisNoErrorReported,
		StatusBasisInterrupted,
		StatusBasisNotShown,
	}
}

// Step is one span or log record.
type Step struct {
	CallID       string `json:"call_id,omitzero"`
	EndedAt      string `json:"ended_at,omitzero"`
	ParentSpanID string `json:"parent_span_id,omitzero"`
	Roles        []Role `json:"roles"`
	// Who sent it, as the receiver authenticated them.
	Sender    string     `json:"sender,omitzero"`
	Service   string     `json:"service,omitzero"`
	SpanID    string     `json:"span_id,omitzero"`
	StartedAt string     `json:"started_at,omitzero"`
	Status    StepStatus `json:"status"`
	TraceID   string     `json:"trace_id,omitzero"`
}

// StepStatus is the status of a span.
type StepStatus string

// The values of StepStatus.
const (
	StepStatusUnset StepStatus = "unset"
	StepStatusOK    StepStatus = "ok"
	StepStatusError StepStatus = "error"
)

// StepStatusValues returns every value, in the schema's order.
func StepStatusValues() []StepStatus {
	return []StepStatus{
		StepStatusUnset,
		StepStatusOK,
		StepStatusError,
	}
}

// Verdict is what a review concluded.
type Verdict string

// The values of Verdict.
const (
	VerdictConfirmed  Verdict = "confirmed"
	VerdictAccepted   Verdict = "accepted"
	VerdictFalseAlarm Verdict = "false_alarm"
)

// VerdictValues returns every value, in the schema's order.
func VerdictValues() []Verdict {
	return []Verdict{
		VerdictConfirmed,
		VerdictAccepted,
		VerdictFalseAlarm,
	}
}

// Verification is the writer's statement. A verifier reports apart from the record.
type Verification struct {
	FailureCodes    []string           `json:"failure_codes"`
	Status          VerificationStatus `json:"status"`
	VerifierVersion string             `json:"verifier_version,omitzero"`
}

// VerificationStatus is the result of a verification.
type VerificationStatus string

// The values of VerificationStatus.
const (
	VerificationStatusValid        VerificationStatus = "valid"
	VerificationStatusFailed       VerificationStatus = "failed"
	VerificationStatusNotPerformed VerificationStatus = "not_performed"
)

// VerificationStatusValues returns every value, in the schema's order.
func VerificationStatusValues() []VerificationStatus {
	return []VerificationStatus{
		VerificationStatusValid,
		VerificationStatusFailed,
		VerificationStatusNotPerformed,
	}
}
