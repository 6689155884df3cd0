package main

import (
	"slices"
	"strings"
)

func writeTypes(out *source, defs []*schema) {
	optional := map[*schema]bool{}
	for _, def := range defs {
		def.markOptional(optional, false)
	}
	for _, def := range defs {
		switch {
		case def.isStruct():
			writeStruct(out, def, optional[def])
		case def.Enum != nil:
			writeEnum(out, def)
		}
	}
}

func writeComment(out *source, def *schema) {
	out.printf("// %s is %s", def.name, strings.ToLower(def.Description[:1])+def.Description[1:])
}

// markOptional finds the structs that can be absent, or are part of one that can. They need IsZero.
func (s *schema) markOptional(optional map[*schema]bool, within bool) {
	for _, f := range s.fields() {
		if t := f.schema.resolved(); t.isStruct() && (within || !f.required) {
			optional[t] = true
			t.markOptional(optional, true)
		}
	}
}

func writeStruct(out *source, def *schema, optional bool) {
	writeComment(out, def)
	out.printf("type %s struct {", def.name)
	var set []string
	for _, f := range def.fields() {
		goType, tag := f.schema.goType(), f.key
		if f.isPointer() {
			goType = "*" + goType
		}
		if !f.required || goType == "string" {
			tag += ",omitzero"
		}
		if f.schema.Description != "" {
			out.printf("// %s", f.schema.Description)
		}
		out.printf("%s %s `json:%q`", goName(f.key), goType, tag)
		set = append(set, f.set("v"))
	}
	out.printf("}\n")
	if !optional && !def.isComparable() {
		return
	}
	out.printf("// IsZero reports whether no field is set.")
	if def.isComparable() {
		out.printf("func (v *%[1]s) IsZero() bool { return *v == %[1]s{} }\n", def.name)
	} else {
		out.printf("func (v *%s) IsZero() bool { return !(%s) }\n", def.name, strings.Join(set, " ||\n"))
	}
}

// isComparable reports whether Go's == takes the type: it holds no slice or map.
func (s *schema) isComparable() bool {
	if s = s.resolved(); !s.isStruct() {
		return s.Type != "array" && s.Type != "object"
	}
	return !slices.ContainsFunc(s.fields(), func(f field) bool { return !f.schema.isComparable() })
}

// set is the condition under which the field differs from its zero value.
func (f field) set(owner string) string {
	switch t := f.schema.resolved().Type; {
	case f.required && t == "integer":
		return f.value(owner) + " != 0"
	case f.required && t == "boolean":
		return f.value(owner)
	}
	f.required = false
	return f.present(owner)
}

func writeEnum(out *source, def *schema) {
	writeComment(out, def)
	out.printf("type %s string\n", def.name)
	out.printf("// The values of %s.\nconst (", def.name)
	var names []string
	for _, value := range def.Enum {
		name := def.name + goName(strings.TrimPrefix(value, "agent."))
		names = append(names, name)
		out.printf("%s %s = %q", name, def.name, value)
	}
	out.printf(")\n")
	out.printf("// %sValues returns every value, in the schema's order.", def.name)
	out.printf("func %[1]sValues() []%[1]s { return []%[1]s{\n%s,\n} }\n", def.name, strings.Join(names, ",\n"))
}
