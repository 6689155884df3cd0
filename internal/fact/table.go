package fact

import "github.com/spanseal/spanseal/record"

// The fields. Their numbers are stored in the processor's state: add new ones
// at the end, and never remove or reorder one.
const (
	_ Field = iota
	ExecutionID
	DecisionID
	CallID
	RequestID
	EventID
	Organization
	Service
	Sender
	CorrelationID
	Environment
	RetentionClass
	Region
	LegalHold
	RequesterID
	RequesterType
	AgentID
	AgentType
	OwnerID
	OwnerType
	DelegateID
	DelegateType
	WorkloadID
	WorkloadType
	ReleaseID
	ReleaseVersion
	ReleaseConfig
	ModelID
	ModelVersion
	ModelConfig
	PromptID
	PromptVersion
	PromptConfig
	OrchestratorID
	OrchestratorVersion
	OrchestratorConfig
	Classification
	AccessPolicy
	Action
	Purpose
	ResourceType
	ResourceID
	DataBoundary
	ActionEnvironment
	Amount
	Currency
	OperationClass
	RiskCategory
	Scopes
	DecisionReason
	ActionParameters
	PolicyID
	PolicyVersion
	PolicyDigest
	PolicyInputs
	PolicyDecision
	MatchedRules
	ReasonCodes
	EvaluatedAt
	ApprovalDecision
	ReviewerID
	ReviewerType
	ReviewerRoles
	RequiredRole
	RequestedAt
	DecidedAt
	ExpiresAt
	ApprovalArguments
	ApprovalParameters
	PresentedEvidence
	PreviewShown
	ApprovalReason
	ReassignedFrom
	OverrideAuthority
	AppealStatus
	Tool
	ToolVersion
	Arguments
	CallParameters
	Result
	CallStatus
	ErrorCode
	ProviderStatus
	IdempotencyKey
	EffectSystem
	EffectReceipt
	EffectBefore
	EffectAfter
	Expected
	Observed
	ObservedState
	ObservedAt
	Limitation
	Reconciled
	ExecutionStatus
	Outcome
	CallCount
	RollbackStatus
	RollbackRef
	IncidentRef
	ManifestRef
	ArtifactRef
	ArtifactDigest
	// UnknownAttribute holds, as an invalid value, a name of ours that no field has.
	UnknownAttribute
	PolicyArguments
	MaxCalls
	// Producer tells apart the instrumentations that report a tool's span.
	Producer
	// Rendezvous is shared by facts that may tell of one call from different traces.
	Rendezvous
	// ResumeAnswer is the answer with which a paused run was resumed.
	ResumeAnswer
	// Handoff is when an agent was handed the run, in HandoffTimeLen hex digits, and by whom.
	Handoff
	// Catalog holds a Cataloged.
	Catalog
	// PolicyParameters come only from the catalog.
	PolicyParameters

	// FieldCount is one more than the highest field.
	FieldCount
)

// HandoffTimeLen is the length of the time in a Handoff.
const HandoffTimeLen = 16

var actorTypes = names(record.ActorTypeValues())

var specs = [FieldCount]Spec{
	ExecutionID:         {Name: "execution_id", Kind: KindID, Path: "correlation.execution_id"},
	DecisionID:          {Name: "decision_id", Kind: KindID, Path: "policy.decision_id"},
	CallID:              {Name: "call_id", Kind: KindID, Path: "tool_calls[].call_id"},
	RequestID:           {Name: "request_id", Kind: KindID, Path: "approval.request_id"},
	EventID:             {Name: "event_id", Kind: KindID, Path: "lineage.event_ids"},
	Organization:        {Name: "scope.organization_ref", Kind: KindID},
	Service:             {Name: "service.name", Kind: KindID, Path: "lineage.steps[].service"},
	Sender:              {Name: "sender", Kind: KindID, Path: "lineage.steps[].sender"},
	CorrelationID:       {Name: "correlation.correlation_id", Soft: true, Shared: true},
	Environment:         {Name: "scope.environment", Shared: true},
	RetentionClass:      {Name: "scope.retention_class", Shared: true},
	Region:              {Name: "scope.region", Soft: true, Shared: true},
	LegalHold:           {Name: "scope.legal_hold", Kind: KindBool, Soft: true, Shared: true},
	RequesterID:         {Name: "actors.requester.id", Shared: true},
	RequesterType:       {Name: "actors.requester.type", Kind: KindEnum, Of: RequesterID, Enum: actorTypes, Shared: true},
	AgentID:             {Name: "actors.agent.id", Shared: true},
	AgentType:           {Name: "actors.agent.type", Kind: KindEnum, Of: AgentID, Enum: actorTypes, Shared: true},
	OwnerID:             {Name: "actors.accountable_owner.id", Shared: true},
	OwnerType:           {Name: "actors.accountable_owner.type", Kind: KindEnum, Of: OwnerID, Enum: actorTypes, Shared: true},
	DelegateID:          {Name: "actors.delegated_user.id", Shared: true},
	DelegateType:        {Name: "actors.delegated_user.type", Kind: KindEnum, Of: DelegateID, Enum: actorTypes, Shared: true},
	WorkloadID:          {Name: "actors.service_identity.id", Shared: true, Soft: true},
	WorkloadType:        {Name: "actors.service_identity.type", Kind: KindEnum, Of: WorkloadID, Enum: actorTypes, Shared: true, Soft: true},
	ReleaseID:           {Name: "components.agent.id", Shared: true},
	ReleaseVersion:      {Name: "components.agent.version", Of: ReleaseID, Shared: true},
	ReleaseConfig:       {Name: "components.agent.config_digest", Kind: KindDigest, Of: ReleaseID, Shared: true},
	ModelID:             {Name: "components.model.id", Shared: true, Soft: true},
	ModelVersion:        {Name: "components.model.version", Of: ModelID, Shared: true, Soft: true},
	ModelConfig:         {Name: "components.model.config_digest", Kind: KindDigest, Of: ModelID, Shared: true, Soft: true},
	PromptID:            {Name: "components.prompt_template.id", Shared: true, Soft: true},
	PromptVersion:       {Name: "components.prompt_template.version", Of: PromptID, Shared: true, Soft: true},
	PromptConfig:        {Name: "components.prompt_template.config_digest", Kind: KindDigest, Of: PromptID, Shared: true, Soft: true},
	OrchestratorID:      {Name: "components.orchestrator.id", Shared: true, Soft: true},
	OrchestratorVersion: {Name: "components.orchestrator.version", Of: OrchestratorID, Shared: true, Soft: true},
	OrchestratorConfig:  {Name: "components.orchestrator.config_digest", Kind: KindDigest, Of: OrchestratorID, Shared: true, Soft: true},
	Classification:      {Name: "privacy.classification", Shared: true},
	AccessPolicy:        {Name: "privacy.access_policy_ref", Shared: true},
	Action:              {Name: "requested_action.action", Role: RoleRequest},
	Purpose:             {Name: "requested_action.purpose", Shared: true, Role: RoleRequest},
	ResourceType:        {Name: "requested_action.resource.type", Role: RoleRequest},
	ResourceID:          {Name: "requested_action.resource.id", Role: RoleRequest},
	DataBoundary:        {Name: "requested_action.data_boundary_ref", Shared: true, Role: RoleRequest},
	ActionEnvironment:   {Name: "requested_action.environment", Shared: true, Role: RoleRequest},
	Amount:              {Name: "requested_action.amount.value", Kind: KindDecimal, Role: RoleRequest},
	Currency:            {Name: "requested_action.amount.currency", Kind: KindCurrency, Role: RoleRequest},
	OperationClass:      {Name: "requested_action.operation_class", Kind: KindEnum, Enum: names(record.OperationClassValues()), Role: RoleRequest},
	RiskCategory:        {Name: "requested_action.risk_category", Soft: true, Role: RoleRequest},
	Scopes:              {Name: "requested_action.scopes", Kind: KindList, Role: RoleRequest},
	DecisionReason:      {Name: "requested_action.decision_reason", Soft: true, Role: RoleRequest},
	ActionParameters:    {Name: "requested_action.parameters", Kind: KindParameter, Role: RoleRequest},
	PolicyID:            {Name: "policy.policy_id", Role: RolePolicy},
	PolicyVersion:       {Name: "policy.policy_version", Role: RolePolicy},
	PolicyDigest:        {Name: "policy.policy_digest", Kind: KindDigest, Role: RolePolicy},
	PolicyInputs:        {Name: "policy.inputs", Kind: KindSecret, Role: RolePolicy},
	PolicyArguments:     {Name: "policy.arguments", Kind: KindSecret, Role: RolePolicy},
	PolicyDecision:      {Name: "policy.decision", Kind: KindEnum, Enum: names(record.PolicyDecisionValues()), Role: RolePolicy},
	MatchedRules:        {Name: "policy.matched_rule_ids", Kind: KindList, Role: RolePolicy},
	ReasonCodes:         {Name: "policy.reason_codes", Kind: KindList, Role: RolePolicy},
	EvaluatedAt:         {Name: "policy.evaluated_at", Kind: KindTime, Soft: true, Role: RolePolicy},
	ApprovalDecision:    {Name: "approval.decision", Kind: KindEnum, Enum: names(record.ApprovalDecisionValues()), Role: RoleApproval},
	ReviewerID:          {Name: "approval.reviewer.id", Role: RoleApproval},
	ReviewerType:        {Name: "approval.reviewer.type", Kind: KindEnum, Enum: actorTypes, Role: RoleApproval},
	ReviewerRoles:       {Name: "approval.reviewer.roles", Kind: KindList, Role: RoleApproval},
	RequiredRole:        {Name: "approval.required_role", Role: RoleApproval},
	RequestedAt:         {Name: "approval.requested_at", Kind: KindTime, Soft: true, Role: RoleApproval},
	DecidedAt:           {Name: "approval.decided_at", Kind: KindTime, Soft: true, Role: RoleApproval},
	ExpiresAt:           {Name: "approval.expires_at", Kind: KindTime, Role: RoleApproval},
	MaxCalls:            {Name: "approval.max_calls", Kind: KindCount, Role: RoleApproval},
	ApprovalArguments:   {Name: "approval.arguments", Kind: KindSecret, Role: RoleApproval},
	ApprovalParameters:  {Name: "approval.parameters", Kind: KindParameter, Role: RoleApproval},
	PresentedEvidence:   {Name: "approval.presented_evidence_digest", Kind: KindDigest, Soft: true, Role: RoleApproval},
	PreviewShown:        {Name: "approval.preview_shown", Kind: KindBool, Soft: true, Role: RoleApproval},
	ApprovalReason:      {Name: "approval.reason_code", Soft: true, Role: RoleApproval},
	ReassignedFrom:      {Name: "approval.reassigned_from", Soft: true, Role: RoleApproval},
	OverrideAuthority:   {Name: "approval.override.authority_reference", Role: RoleApproval},
	AppealStatus:        {Name: "approval.appeal.status", Soft: true, Role: RoleApproval},
	Tool:                {Name: "tool_call.tool", Soft: true, Role: RoleCall},
	ToolVersion:         {Name: "tool_call.tool_version", Soft: true, Role: RoleCall},
	Arguments:           {Name: "tool_call.arguments", Kind: KindSecret, Soft: true, Role: RoleCall},
	CallParameters:      {Name: "tool_call.parameters", Kind: KindParameter, Soft: true, Role: RoleCall},
	Result:              {Name: "tool_call.result", Kind: KindSecret, Soft: true, Role: RoleCall},
	CallStatus:          {Name: "tool_call.status", Kind: KindEnum, Enum: names(record.CallStatusValues()), Role: RoleCall},
	ErrorCode:           {Name: "tool_call.error_code", Soft: true, Role: RoleCall},
	ProviderStatus:      {Name: "tool_call.provider_status", Soft: true, Role: RoleCall},
	IdempotencyKey:      {Name: "tool_call.idempotency_key", Kind: KindSecret, Soft: true, Role: RoleCall},
	EffectSystem:        {Name: "tool_call.effect.system", Role: RoleCall},
	EffectReceipt:       {Name: "tool_call.effect.receipt_ref", Role: RoleCall},
	EffectBefore:        {Name: "tool_call.effect.before_digest", Kind: KindDigest, Role: RoleCall},
	EffectAfter:         {Name: "tool_call.effect.after_digest", Kind: KindDigest, Role: RoleCall},
	Expected:            {Name: "tool_call.read_back.expected", Kind: KindSecret, Role: RoleFollowUp},
	Observed:            {Name: "tool_call.read_back.observed", Kind: KindSecret, Role: RoleFollowUp},
	ObservedState:       {Name: "tool_call.read_back.state", Kind: KindParameter, Role: RoleFollowUp},
	ObservedAt:          {Name: "tool_call.read_back.observed_at", Kind: KindTime, Role: RoleFollowUp},
	Limitation:          {Name: "tool_call.read_back.limitation", Role: RoleFollowUp},
	Reconciled:          {Name: "tool_call.reconciled_status", Kind: KindEnum, Enum: []string{"succeeded", "failed"}, Role: RoleFollowUp},
	ExecutionStatus:     {Name: "execution.status", Kind: KindEnum, Enum: names(record.ExecutionStatusValues()), Role: RoleOutcome},
	Outcome:             {Name: "execution.business_outcome", Kind: KindEnum, Enum: names(record.OutcomeValues()), Role: RoleOutcome},
	CallCount:           {Name: "execution.call_count", Kind: KindCount, Role: RoleOutcome},
	RollbackStatus:      {Name: "execution.rollback.status", Role: RoleOutcome},
	RollbackRef:         {Name: "execution.rollback.ref", Soft: true, Role: RoleOutcome},
	IncidentRef:         {Name: "execution.incident_ref", Soft: true, Role: RoleOutcome},
	ManifestRef:         {Name: "evidence.manifest_ref", Soft: true},
	ArtifactRef:         {Name: "evidence.artifact.ref", Path: "evidence.artifacts[].ref"},
	ArtifactDigest:      {Name: "evidence.artifact.digest", Kind: KindDigest, Path: "evidence.artifacts[].digest"},
	UnknownAttribute:    {Name: "unknown_attribute", Shared: true, Internal: true},
	Producer:            {Name: "producer", Internal: true},
	Rendezvous:          {Name: "rendezvous", Kind: KindSecret, Internal: true},
	ResumeAnswer:        {Name: "resume_answer", Shared: true, Role: RoleApproval, Internal: true},
	Handoff:             {Name: "handoff", Path: "actors.delegated_by", Of: AgentID, Shared: true, Internal: true},
	Catalog:             {Name: "catalog", Internal: true},
	PolicyParameters:    {Name: "policy.parameters", Kind: KindParameter, Internal: true},
}
