package catalog

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types/ref"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/jsonlex"
	"github.com/spanseal/spanseal/internal/redact"
)

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString
	kindList
	kindObject
	// kindUnfit is there, but cannot be known exactly or be scanned: bytes, NaN,
	// a Python object, or a name that its object has twice.
	kindUnfit

	// These are not yet decoded.
	kindQuoted
	kindBrackets
	kindAttribute
)

// value is a part of a call's content. It is decoded when it is first used.
type value struct {
	kind kind
	// named says that the value is an object's member, under name.
	named bool
	name  string
	// text is a scalar's, or a container's source if it has one.
	text      string
	members   []value
	attribute pcommon.Value
	cel       ref.Val
}

// contentOf reads arguments or a result. Some producers encode JSON twice.
func contentOf(sent pcommon.Value, members []value) value {
	if sent.Type() != pcommon.ValueTypeStr {
		return value{kind: kindAttribute, attribute: sent}
	}
	v := parse(sent.Str(), members)
	if v.kind == kindQuoted && v.decode().kind == kindString {
		if inner := parse(v.text, members); inner.kind == kindObject || inner.kind == kindList {
			return inner
		}
	}
	return v
}

// unwrapped returns what a tool returned, out of the content block that MCP and
// model providers put around it. An MCP result keeps its own members too.
func unwrapped(v *value) *value {
	block := v
	if v.decode().kind == kindList && len(v.members) == 1 {
		block = &v.members[0]
	}
	if text, sort := block.member("text"), block.member("type"); text != nil && text.kind == kindString &&
		(sort != nil && sort.text == "text" || block != v && len(block.members) == 1) {
		return new(parse(text.text, nil))
	}
	content := v.member("content")
	if content == nil || content.kind != kindList {
		return v
	}
	inner := v.member("structuredContent")
	if inner == nil || inner.kind != kindObject {
		inner = unwrapped(content)
	}
	if inner.decode().kind != kindObject {
		return v
	}
	return layered(inner.members, v.members)
}

// layered returns an object of the members, and of those others that have other names.
func layered(members, others []value) *value {
	taken := make(map[string]bool, len(members))
	for i := range members {
		taken[members[i].name] = true
	}
	others = slices.DeleteFunc(slices.Clone(others), func(m value) bool { return taken[m.name] })
	return &value{kind: kindObject, members: append(others, members...)}
}

func (v *value) decode() *value {
	switch v.kind {
	case kindBrackets:
		var members []value
		if _, ok := (&parser{text: v.text}).value(0, &members); !ok {
			v.kind = kindUnfit
			return v
		}
		v.setMembers(members)
		return v.decode()
	case kindQuoted:
		text, ok := unquote(v.text)
		if v.kind, v.text = kindString, text; !ok {
			v.kind = kindUnfit
		}
	case kindAttribute:
		v.decodeAttribute()
	default:
	}
	return v
}

func (v *value) decodeAttribute() {
	// A double this large may have lost digits on its way here.
	const maxExact = 1<<53 - 1
	switch a := v.attribute; {
	case a.Type() == pcommon.ValueTypeEmpty:
		v.kind = kindNull
	case a.Type() == pcommon.ValueTypeStr:
		v.kind, v.text = kindString, a.Str()
	case a.Type() == pcommon.ValueTypeBool:
		v.kind, v.text = kindBool, a.AsString()
	case a.Type() == pcommon.ValueTypeInt:
		v.kind, v.text = kindNumber, a.AsString()
	case a.Type() == pcommon.ValueTypeDouble && math.Abs(a.Double()) <= maxExact:
		v.kind, v.text = kindNumber, strconv.FormatFloat(a.Double(), 'f', -1, 64)
	case a.Type() == pcommon.ValueTypeMap && a.Map().Len() <= maxMembers:
		v.kind, v.members = kindObject, appendAttributes(nil, a.Map())
	case a.Type() == pcommon.ValueTypeSlice && a.Slice().Len() <= maxMembers:
		v.kind = kindList
		for _, item := range a.Slice().All() {
			v.members = append(v.members, value{kind: kindAttribute, attribute: item})
		}
	default:
		v.kind = kindUnfit
	}
}

func appendAttributes(members []value, attributes pcommon.Map) []value {
	members = slices.Grow(members, attributes.Len())
	for name, attribute := range attributes.All() {
		members = append(members, value{kind: kindAttribute, named: true, name: name, attribute: attribute})
	}
	return members
}

// member returns an object's member, decoded, or nil. Parsers differ on which
// of two members with one name counts, so neither does.
func (v *value) member(name string) (found *value) {
	if v.decode().kind != kindObject {
		return nil
	}
	for i := range v.members {
		if v.members[i].name != name {
			continue
		}
		if found != nil {
			return &value{kind: kindUnfit}
		}
		found = v.members[i].decode()
	}
	return found
}

// kept returns the text to keep of v: a scalar as it was sent, and a container as JSON.
func (v *value) kept() (string, bool) {
	// A text this long is kept only as a fingerprint, so its form does not matter.
	const tooLong = 64 * redact.MaxLen
	if v.decode().kind != kindList && v.kind != kindObject || len(v.text) > tooLong {
		return v.text, v.kind != kindUnfit
	}
	text, ok := v.appendJSON(nil)
	return string(text), ok
}

func (v *value) appendJSON(b []byte) (_ []byte, ok bool) {
	brackets := "[]"
	switch v.decode().kind {
	case kindNull:
		return append(b, "null"...), true
	case kindString:
		return jsonlex.AppendQuoted(b, v.text), true
	case kindObject:
		brackets = "{}"
	case kindList:
	default:
		return append(b, v.text...), v.kind != kindUnfit
	}
	b = append(b, brackets[0])
	members := slices.Clone(v.members)
	slices.SortStableFunc(members, func(x, y value) int { return strings.Compare(x.name, y.name) })
	for i := range members {
		if i > 0 {
			b = append(b, ',')
		}
		if v.kind == kindObject {
			b = append(jsonlex.AppendQuoted(b, members[i].name), ':')
		}
		if b, ok = members[i].appendJSON(b); !ok {
			return nil, false
		}
	}
	return append(b, brackets[1]), true
}
