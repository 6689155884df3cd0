package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// checks turns rules into Go conditions and collects the patterns they use.
type checks struct {
	patterns map[string]string // by the name of their function
	sets     []string
}

func writeChecks(out *source, defs []*schema) {
	c := checks{patterns: map[string]string{}}
	for _, def := range defs {
		if def.isStruct() {
			out.printf("// Valid reports whether the encoding of v satisfies the schema.")
			out.printf("func (v *%s) Valid() bool {\nreturn %s\n}\n", def.name, c.condition(def, def, "v"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.patterns)) {
		c.writePattern(out, name, c.patterns[name])
	}
	for i, ranges := range c.sets {
		out.printf("var set%d = setOf(%q)", i, ranges)
	}
}

// condition holds if value, whose Go type comes from shape, satisfies rule.
func (c *checks) condition(rule, shape *schema, value string) string {
	shape = shape.resolved()
	var all []string
	if rule.Ref != "" {
		if rule.target.isStruct() {
			all = append(all, value+".Valid()")
		} else {
			all = append(all, c.condition(rule.target, shape, value))
		}
	}
	all = slices.Concat(all, c.members(rule, shape, value), c.items(rule, shape, value),
		c.scalar(rule, value), c.logic(rule, shape, value))
	return join(all, "&&", "true")
}

func (c *checks) members(rule, shape *schema, value string) (all []string) {
	for _, key := range rule.Required {
		// A list of values refuses the empty string by itself.
		if own := rule.Properties[key]; own == nil || own.resolved().Enum == nil && own.Const == "" {
			all = append(all, shape.field(key).present(value))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rule.Properties)) {
		f := shape.field(key)
		holds := c.condition(rule.Properties[key], f.schema, f.value(value))
		if present := f.present(value); holds != "true" && present != "true" && !slices.Contains(rule.Required, key) {
			holds = fmt.Sprintf("(!(%s) || %s)", present, holds)
		}
		all = append(all, holds)
	}
	return all
}

func (c *checks) items(rule, shape *schema, value string) (all []string) {
	each := func(quantifier string, item *schema) {
		name := "item"
		if !shape.Items.resolved().isStruct() {
			name = "*item"
		}
		if holds := c.condition(item, shape.Items, name); holds != "true" || quantifier == "some" {
			all = append(all, fmt.Sprintf("%s(%s, func(item *%s) bool { return %s })", quantifier, value, shape.Items.goType(), holds))
		}
	}
	if rule.Items != nil {
		each("every", rule.Items)
	}
	if rule.Contains != nil {
		each("some", rule.Contains)
	}
	return all
}

func (c *checks) scalar(rule *schema, value string) (all []string) {
	for _, bound := range []struct {
		format string
		limit  *int64
	}{
		{"%s >= %d", rule.Minimum}, {"%s <= %d", rule.Maximum},
		{"len(%s) >= %d", rule.MinItems}, {"len(%s) <= %d", rule.MaxItems}, {"len(%s) <= %d", rule.MaxProperties},
	} {
		if bound.limit != nil {
			all = append(all, fmt.Sprintf(bound.format, value, *bound.limit))
		}
	}
	if rule.MinLength > 1 {
		panic("only a minLength of 1 is supported")
	} else if rule.MinLength == 1 && strings.HasPrefix(value, "*item") {
		all = append(all, value+` != ""`) // a member that is present is not empty
	}
	if rule.Const != "" {
		all = append(all, fmt.Sprintf("%s == %q", value, rule.Const))
	}
	if rule.Enum != nil {
		var equal []string
		for _, allowed := range rule.Enum {
			equal = append(equal, fmt.Sprintf("%s == %q", value, allowed))
		}
		all = append(all, "("+strings.Join(equal, " || ")+")")
	}
	if rule.Pattern != "" {
		name := "is" + cmp.Or(rule.name, value[strings.LastIndexByte(value, '.')+1:])
		if other, taken := c.patterns[name]; taken && other != rule.Pattern {
			panic("two patterns would be named " + name)
		}
		c.patterns[name] = rule.Pattern
		all = append(all, name+"("+value+")")
	}
	return all
}

func (c *checks) logic(rule, shape *schema, value string) (all []string) {
	for _, sub := range rule.AllOf {
		all = append(all, c.condition(sub, shape, value))
	}
	if rule.AnyOf != nil {
		var options []string
		for _, sub := range rule.AnyOf {
			options = append(options, c.condition(sub, shape, value))
		}
		all = append(all, join(options, "||", "false"))
	}
	if rule.Not != nil {
		all = append(all, "!("+c.condition(rule.Not, shape, value)+")")
	}
	if rule.Then != nil {
		all = append(all, fmt.Sprintf("(!(%s) ||\n%s)", c.condition(rule.If, shape, value), c.condition(rule.Then, shape, value)))
	}
	if rule.Else != nil {
		all = append(all, fmt.Sprintf("(%s ||\n%s)", c.condition(rule.If, shape, value), c.condition(rule.Else, shape, value)))
	}
	return all
}

// join combines conditions with an operator, leaving out its neutral element.
func join(conditions []string, operator, neutral string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == neutral })
	switch len(conditions) {
	case 0:
		return neutral
	case 1:
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " "+operator+"\n") + ")"
}
