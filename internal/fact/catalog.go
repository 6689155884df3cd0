package fact

import (
	"encoding/binary"
	"strings"
)

// Rule is a set of what a catalog's entry asks of a call, and of the answers that one span gives.
type Rule uint8

// The rules. They are stored in the processor's state.
const (
	RuleNeedsPolicy Rule = 1 << iota
	// RuleApprovalWhen says that the entry has that condition, RuleApprovalKnown
	// that it was evaluated, and RuleNeedsApproval that it holds.
	RuleApprovalWhen
	RuleApprovalKnown
	RuleNeedsApproval
	// RuleFailedWhen and the next two say the same of the other condition.
	RuleFailedWhen
	RuleFailureKnown
	RuleFailed
)

// Cataloged is what an entry of the catalog made of one span. It is kept whole
// as one value, which is no part of its fact's identity and plays no role. So no
// catalog changes which facts are copies, or which belong together.
type Cataloged struct {
	// Of is Arguments, ApprovalArguments or PolicyArguments.
	Of    Field
	Rules Rule
	// Index is the entry's place in its catalog, and Digest its 32 bytes.
	Index        int
	Name, Digest string
	Values       []Value
}

// Append appends the text of c's value to b.
func (c *Cataloged) Append(b []byte) []byte {
	b = binary.AppendVarint(append(b, byte(c.Of), byte(c.Rules)), int64(c.Index))
	return appendValues(appendText(appendText(b, c.Name), c.Digest), c.Values)
}

// Cataloged returns what the catalog made of one of f's three kinds of arguments.
func (f *Fact) Cataloged(of Field) (c Cataloged, ok bool) {
	for i := range f.Values {
		if v := &f.Values[i]; v.Field == Catalog && v.Text != "" && Field(v.Text[0]) == of {
			d := decoder{bytes: []byte(v.Text), text: v.Text}
			c = Cataloged{Of: Field(d.byte()), Rules: Rule(d.byte()), Index: int(d.number()), Name: d.take(d.count()), Digest: d.take(d.count()), Values: d.values()}
			return c, !d.failed
		}
	}
	return c, false
}

// AgentDefaults are the operator's defaults for the agents whose name and service fit its patterns.
type AgentDefaults struct {
	// An empty pattern fits all.
	Name, Service string
	Defaults      *Fact
}

// Matches reports whether a name fits a pattern in which * stands for any text.
func Matches(pattern, name string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, part)
	if !wild {
		return ok && name == ""
	}
	for ok {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}
