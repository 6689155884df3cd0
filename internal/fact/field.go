package fact

import "strings"

// Field is one of the values that a span can supply.
type Field uint8

// Kind is the form of a field's value, and says what Value.Text holds.
type Kind uint8

// The kinds. Text is as it will stand in the record, unless said otherwise.
const (
	KindText Kind = iota
	KindID        // kept in a member of Fact; a Value only carries its flags
	KindEnum
	KindBool
	KindCount
	KindTime
	KindDecimal
	KindCurrency
	KindDigest    // the 32 bytes
	KindSecret    // the 32 bytes of the fingerprint, then those of the producer's digest if it sent one
	KindList      // each item followed by Separator
	KindParameter // name, Separator, value; a fact has one Value a name
)

// Separator cannot occur in UTF-8, so no kept text holds it.
const Separator = "\xff"

// Role is a set of the parts that a span plays in an action.
type Role uint8

// The roles.
const (
	RoleRequest Role = 1 << iota
	RolePolicy
	RoleApproval
	RoleCall
	RoleFollowUp
	RoleOutcome
)

// Spec describes a field.
type Spec struct {
	// Name is the attribute's, without "agent_audit.".
	Name string
	// Path is the field's place in a record.
	Path string
	Kind Kind
	Role Role
	Enum []string
	// Shared fields may also come from context, a resource or the defaults.
	Shared bool
	// Soft fields may differ between spans without putting the action in doubt.
	Soft bool
	// Of is the id that this field describes: it only counts beside that id.
	Of Field
	// Internal fields have no attribute.
	Internal bool
}

// Spec returns the description of f.
func (f Field) Spec() *Spec { return &specs[f] }

func init() {
	paths := strings.NewReplacer("tool_call.effect.", "tool_calls[].downstream_effects[].", "tool_call.", "tool_calls[].")
	for i := range specs {
		spec := &specs[i]
		if spec.Path == "" {
			spec.Path = paths.Replace(spec.Name)
		}
		if spec.Kind == KindSecret {
			spec.Path += "_digest"
		}
	}
}

func names[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}
