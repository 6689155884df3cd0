package ingest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// setList takes a list whole or not at all: part of a reviewer's roles would
// mean something else than all of them.
func (d *Draft) setList(field fact.Field, value pcommon.Value, flags fact.Flag) {
	var space [8]string
	items, ok := listItems(space[:0], value)
	switch {
	case field == fact.ReviewerRoles && value.Type() == pcommon.ValueTypeStr && strings.TrimSpace(value.Str()) == "":
		// An unset variable is no evidence that the reviewer has no role.
	case !ok:
		d.add(field, flags|fact.FlagInvalid, "")
	case len(items) > fact.MaxListItems:
		d.add(field, flags|fact.FlagOverflow, strconv.Itoa(len(items)))
	default:
		var list strings.Builder
		for _, item := range items {
			if strings.TrimSpace(item) != "" {
				text, applied := d.stripper.Text(item)
				flags |= flagsOf(applied)
				list.Grow(len(text) + len(fact.Separator))
				list.WriteString(text)
				list.WriteString(fact.Separator)
			}
		}
		d.add(field, flags, list.String())
	}
}

func listItems(items []string, value pcommon.Value) ([]string, bool) {
	if value.Type() == pcommon.ValueTypeSlice {
		for _, element := range value.Slice().All() {
			item, ok := scalar(element)
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
		return items, true
	}
	text, ok := scalar(value)
	if inside, bracket := strings.CutPrefix(strings.TrimSpace(text), "["); bracket {
		// A broken array is not taken for a plain string, as that would be one made-up item.
		if elements, isArray := jsonItems(text); isArray || strings.IndexAny(strings.TrimSpace(inside), `"'[{`) == 0 {
			return elements, isArray
		}
	}
	return append(items, text), ok
}

// jsonItems reads an array of strings and numbers.
func jsonItems(text string) ([]string, bool) {
	var elements []jsontext.Value
	if json.Unmarshal([]byte(text), &elements) != nil {
		return nil, false
	}
	items := make([]string, len(elements))
	for i, element := range elements {
		if element.Kind() == '0' {
			items[i] = string(element)
		} else if element.Kind() != '"' || json.Unmarshal(element, &items[i]) != nil {
			return nil, false
		}
	}
	return items, true
}

// setParameters takes a whole group that was sent as one map.
func (d *Draft) setParameters(group fact.Field, value pcommon.Value, flags fact.Flag) {
	if value.Type() != pcommon.ValueTypeMap {
		d.add(group, flags|fact.FlagInvalid, "")
		return
	}
	for name, member := range value.Map().All() {
		d.setParameter(group, name, member, flags)
	}
}

func (d *Draft) setParameter(group fact.Field, name string, value pcommon.Value, flags fact.Flag) {
	if value.Type() == pcommon.ValueTypeEmpty {
		return
	}
	sent, ok := scalar(value)
	if !ok {
		sent = value.AsString()
	}
	if name == "" || !scannable(value) || !ok && sent == "" {
		d.add(group, flags|fact.FlagInvalid, "")
		return
	}
	d.addParameter(group, name, sent, false, flags)
}

// addParameter masks all of a value that its name marks as a secret, or that is known to be one.
func (d *Draft) addParameter(group fact.Field, name, sent string, secret bool, flags fact.Flag) {
	text, applied := d.stripper.Parameter(name, sent)
	if secret {
		text, applied = d.stripper.Mask(sent), redact.AppliedMask
	}
	name, appliedToName := d.stripper.Text(name)
	d.add(group, flags|flagsOf(applied|appliedToName), name+fact.Separator+text)
	d.parameters++
}

// scannable reports whether value is free of bytes, which would be written as
// base64 and so hide a secret from the scan.
func scannable(value pcommon.Value) bool {
	switch value.Type() {
	case pcommon.ValueTypeSlice:
		for _, element := range value.Slice().All() {
			if !scannable(element) {
				return false
			}
		}
	case pcommon.ValueTypeMap:
		for _, member := range value.Map().All() {
			if !scannable(member) {
				return false
			}
		}
	default:
	}
	return value.Type() != pcommon.ValueTypeBytes
}

// limitParameters keeps the first names of each group, in byte order, and the count.
func (d *Draft) limitParameters() {
	if d.parameters <= fact.MaxParameters {
		return
	}
	for _, group := range groups {
		var members []fact.Value
		d.Values = slices.DeleteFunc(d.Values, func(v fact.Value) bool {
			if v.Field == group && v.Flags&fact.FlagInvalid == 0 {
				members = append(members, v)
				return true
			}
			return false
		})
		name := func(v fact.Value) string {
			name, _, _ := strings.Cut(v.Text, fact.Separator)
			return name
		}
		slices.SortStableFunc(members, func(a, b fact.Value) int { return strings.Compare(name(a), name(b)) })
		d.Values = append(d.Values, members[:min(len(members), fact.MaxParameters)]...)
		if len(members) > fact.MaxParameters {
			d.add(group, fact.FlagOverflow, strconv.Itoa(len(members)))
		}
	}
}
