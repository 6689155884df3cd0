package story

import (
	"slices"
	"strings"
)

// Field is a required field in plain words.
type Field struct {
	Name string
	// Remedy says what would supply it.
	Remedy string
}

const (
	byDefaults = "The recorder's operator can set this once for the agent."
	byCatalog  = "The recorder's operator can describe this tool in the catalog of tools."
	byAgent    = "The agent's developers must report this."
	byPolicy   = "The agent's developers must report each policy decision in full."
	byApproval = "The approval system must report this with each decision."
	byContent  = "The agent's developers must switch on content capture. Only fingerprints are kept."
)

// fields has a row for each path, or for the start of several.
var fields = []struct {
	path string
	Field
}{
	{"correlation.", Field{"which run of the agent it belongs to", byAgent}},
	{"scope.organization_ref", Field{"the organization", byDefaults}},
	{"scope.environment", Field{"the environment", byDefaults}},
	{"scope.retention_class", Field{"how long to keep it", byDefaults}},
	{"privacy.classification", Field{"how confidential it is", byDefaults}},
	{"privacy.access_policy_ref", Field{"who may read it", byDefaults}},
	{"actors.requester.", Field{"who asked", byAgent}},
	{"actors.agent.", Field{"which agent acted", byDefaults}},
	{"actors.accountable_owner.", Field{"who is accountable", byDefaults}},
	{"components.agent.", Field{"the agent's version", byDefaults}},
	{"requested_action.action", Field{"what was asked for", byCatalog}},
	{"requested_action.purpose", Field{"the purpose", byDefaults}},
	{"requested_action.resource.", Field{"what was acted on", byCatalog}},
	{"requested_action.data_boundary_ref", Field{"where its data may go", byDefaults}},
	{"requested_action.environment", Field{"the environment", byDefaults}},
	{"policy.decision_id", Field{"the policy decision's reference", byPolicy}},
	{"policy.decision", Field{"what the policy decided", byPolicy}},
	{"policy.policy_", Field{"exactly which policy applied", byPolicy}},
	{"policy.inputs_digest", Field{"what the policy was told", byPolicy}},
	{"policy.", Field{"the policy's rules and reasons", byPolicy}},
	{"approval.reviewer.", Field{"who approved", byApproval}},
	{"approval.required_role", Field{"who was entitled to approve", byApproval}},
	{"approval.arguments_digest", Field{"exactly what was approved", byApproval}},
	{"approval.request_id", Field{"the approval's reference", byApproval}},
	{"tool_calls[].arguments_digest", Field{"what went to the tool", byContent}},
	{"tool_calls[].result_digest", Field{"what the tool answered", byContent}},
	{"tool_calls[].call_id", Field{"the call's reference", byAgent}},
}

// FieldOf explains a path of a record's missing or defaulted.
func FieldOf(path string) Field {
	for _, f := range fields {
		if strings.HasPrefix(path, f.path) {
			return f.Field
		}
	}
	return Field{clause(path), byAgent}
}

// Title is the name at the start of a line.
func (f Field) Title() string {
	if f.Name == "" || f.Name[0] >= 0x80 {
		return f.Name
	}
	return strings.ToUpper(f.Name[:1]) + f.Name[1:]
}

// Fields explains paths, each thing once.
func Fields(paths []string) (all []Field) {
	for _, path := range paths {
		if f := FieldOf(path); !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return all
}

func fieldNames(paths []string) string {
	var names []string
	for _, f := range Fields(paths) {
		names = append(names, f.Name)
	}
	return join("; ", names)
}
