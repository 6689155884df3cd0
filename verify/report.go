// Package verify checks records, ledgers and bundles against a key registry.
// It changes nothing and needs no collector.
//
// A Report is valid only if every check that its input needs ran and held. An
// error means that there is no verdict at all.
package verify

import (
	"slices"
	"time"

	"github.com/spanseal/spanseal/keys"
)

// Status is the result of a verification, or of one of its steps.
type Status string

// The statuses.
const (
	StatusValid        Status = "valid"
	StatusFailed       Status = "failed"
	StatusNotPerformed Status = "not_performed"
)

// Step is one kind of check.
type Step string

// The steps.
const (
	StepSchema      Step = "schema"
	StepHash        Step = "hash"
	StepKey         Step = "key"
	StepSignature   Step = "signature"
	StepChain       Step = "chain"
	StepCheckpoints Step = "checkpoints"
	StepAnchors     Step = "anchors"
	StepTimestamps  Step = "timestamps"
	StepParents     Step = "parents"
	StepOmissions   Step = "omissions"
)

// Code names a kind of failure. docs/audit/verifying.md explains each.
type Code string

// The codes.
const (
	CodeMalformedRecord    Code = "malformed_record"
	CodeUnsupportedVersion Code = "unsupported_schema_version"
	CodeSchemaInvalid      Code = "schema_invalid"
	CodeRecordHashMismatch Code = "record_hash_mismatch"
	CodeSignatureInvalid   Code = "signature_invalid"
	CodeKeyUnknown         Code = "key_unknown"
	CodeKeyNotValid        Code = "key_not_valid"
	CodeKeyRevoked         Code = "key_revoked"
	CodeChainBroken        Code = "chain_broken"
	CodeUnexpectedFile     Code = "unexpected_file"
	CodeAnchorMismatch     Code = "anchor_mismatch"
	CodeCheckpointInvalid  Code = "checkpoint_invalid"
	CodeTimestampInvalid   Code = "timestamp_invalid"
	CodeParentMissing      Code = "parent_missing"
	CodeUndeclaredGap      Code = "undeclared_gap"
	CodeTombstoneMismatch  Code = "tombstone_mismatch"
)

// Failure is one check that did not hold.
type Failure struct {
	Code    Code   `json:"code"`
	Step    Step   `json:"step"`
	ChainID string `json:"chain_id"`
	// Sequence is nil if the failure is at no place in a chain.
	Sequence *int64 `json:"sequence"`
	EventID  string `json:"event_id"`
	// Action is the action and the resource that a failed record names.
	Action string `json:"action,omitempty"`
	// Detail is for people. It may quote the input.
	Detail string `json:"detail"`
}

// StepResult is how one step went.
type StepResult struct {
	Step   Step   `json:"step"`
	Status Status `json:"status"`
	// Reason says why the step was not performed.
	Reason string `json:"reason,omitempty"`
}

// reportVersion is the version of a Report's JSON form.
const reportVersion = 1

// Report is a verdict and its grounds.
type Report struct {
	Version int    `json:"version"`
	Status  Status `json:"status"`
	// Input is the kind of thing that was verified.
	Input               string `json:"input"`
	RegistryFingerprint string `json:"registry_fingerprint"`
	// Records counts the lines read, without tombstones.
	Records int64         `json:"records"`
	Steps   []StepResult  `json:"steps"`
	Chains  []ChainReport `json:"chains,omitempty"`
	// Omissions lists the prunes and erasures that a ledger declares.
	Omissions []Omission `json:"omissions,omitempty"`
	// TimestampedAt is when a bundle provably existed.
	TimestampedAt time.Time `json:"timestamped_at,omitzero"`
	// Failures lists the first 100 of each code. FailureCount counts them all.
	Failures     []Failure `json:"failures"`
	FailureCount int64     `json:"failure_count"`
	// Notes tell of what is unusual but no failure.
	Notes []string `json:"notes,omitempty"`
	// NotCovered says what even a valid verdict does not show.
	NotCovered []string `json:"not_covered"`

	listed map[Code]int
}

const failuresPerCode = 100

// recordSteps are the steps that every record goes through.
var recordSteps = []Step{StepSchema, StepHash, StepKey, StepSignature}

// newReport starts a report that is valid until told otherwise.
func newReport(input string, registry *keys.Registry, steps ...Step) *Report {
	r := &Report{
		Version: reportVersion, Status: StatusValid, Input: input, RegistryFingerprint: registry.Fingerprint(),
		Failures: []Failure{}, listed: map[Code]int{},
		NotCovered: []string{"that the source systems hold no other action, or that the agents and their tools reported truly"},
	}
	for _, step := range slices.Concat(recordSteps, steps) {
		r.Steps = append(r.Steps, StepResult{Step: step, Status: StatusValid})
	}
	return r
}

func (r *Report) step(step Step) *StepResult {
	i := slices.IndexFunc(r.Steps, func(s StepResult) bool { return s.Step == step })
	if i < 0 {
		i, r.Steps = len(r.Steps), append(r.Steps, StepResult{Step: step, Status: StatusValid})
	}
	return &r.Steps[i]
}

// Advice says what to do about the failures, each thing once.
func (r *Report) Advice() (all []string) {
	for _, f := range r.Failures {
		if advice := f.Code.Advice(); !slices.Contains(all, advice) {
			all = append(all, advice)
		}
	}
	return all
}

// fail records a failure, which outweighs all else.
func (r *Report) fail(f Failure) {
	r.Status, *r.step(f.Step) = StatusFailed, StepResult{Step: f.Step, Status: StatusFailed}
	r.FailureCount++
	if r.listed[f.Code]++; r.listed[f.Code] <= failuresPerCode {
		r.Failures = append(r.Failures, f)
	}
}

// note adds a note, unless it is there.
func (r *Report) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// skip records that a step could not run on all of the input.
func (r *Report) skip(step Step, reason string) {
	if s := r.step(step); s.Status == StatusValid {
		s.Status, s.Reason = StatusNotPerformed, reason
	}
	if r.Status == StatusValid {
		r.Status = StatusNotPerformed
	}
}

// failRecord records a record's failure, which kept it from the later steps.
func (r *Report) failRecord(f Failure) {
	r.fail(f)
	if i := slices.Index(recordSteps, f.Step); i >= 0 {
		for _, later := range recordSteps[i+1:] {
			r.skip(later, "not for records that failed an earlier step")
		}
	}
}
