package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// passed are the objects that a shallow decoder leaves out, and the depth that reads each.
var passed = map[string]string{"Event.components": "DepthWhole", "Event.lineage": "DepthIDs", "Event.privacy": "DepthWhole"}

// unsigned numbers the members that a record's hash does not cover.
var unsigned = map[string]int{"Integrity.record_hash": 0, "Signature.value": 1}

func writeDecoders(out *source, defs []*schema) {
	items := map[string]bool{}
	for _, def := range defs {
		if !def.isStruct() {
			continue
		}
		out.printf("func (v *%s) decode(d *decoder, t string) string {\nnext := byte('{')", def.name)
		fields := def.fields()
		for i, f := range fields {
			name := fmt.Sprintf("%q:", f.key)
			value := fmt.Sprintf("t[%d:]", 1+len(name))
			out.printf("if %s {", startsWith(name))
			statement := decode(f, value, items)
			// What the encoder leaves out must not be there, and what it always writes must.
			present := f.present("v")
			if present != "true" {
				statement += fmt.Sprintf("\nd.need(%s)", present)
			}
			if depth, ok := passed[def.name+"."+f.key]; ok {
				statement = fmt.Sprintf("if d.depth < %s {\nt = d.pass(t, `},%q:`)\n} else {\n%s\n}", depth, following(f, fields[i+1]), statement)
			} else if n, ok := unsigned[def.name+"."+f.key]; ok {
				statement = fmt.Sprintf("d.unsigned[%d].before = len(t)\n%s\nd.unsigned[%[1]d].after = len(t)", n, statement)
			}
			if out.printf("%s\nnext = ','", statement); present == "true" {
				out.printf("} else {\nreturn d.refuse()")
			}
			out.printf("}")
		}
		out.printf("return d.end(t, next)\n}\n")
	}
	writeItems(out, slices.Sorted(maps.Keys(items)))
}

// startsWith returns the condition that a member comes next. The compiler compares up to 16 bytes without a call.
func startsWith(name string) string {
	condition := fmt.Sprintf("len(t) > %d && t[0] == next", len(name))
	for at := 0; at < len(name); at += 16 {
		end := min(at+16, len(name))
		condition += fmt.Sprintf(" && t[%d:%d] == `%s`", 1+at, 1+end, name[at:end])
	}
	return condition
}

func writeItems(out *source, types []string) {
	out.printf("// items holds those of all arrays in a text, by their type.\ntype items struct {")
	for _, t := range types {
		out.printf("%s []%s", itemsField(t), t)
	}
	out.printf("}\n\nfunc (v *items) reset() {")
	for _, t := range types {
		out.printf("v.%s = v.%[1]s[:0]", itemsField(t))
	}
	out.printf("}")
}

func itemsField(goType string) string { return "of" + strings.ToUpper(goType[:1]) + goType[1:] }

// following returns the name of next, if finding it is sure to find the end of f.
func following(f, next field) string {
	if !next.required || f.schema.canHold(next.key) {
		panic(fmt.Sprintf("%s does not mark the end of %s", next.key, f.key))
	}
	return next.key
}

// canHold reports whether a member of that name can stand anywhere within s.
func (s *schema) canHold(key string) bool {
	if s = s.resolved(); s.Items != nil {
		return s.Items.canHold(key)
	}
	return s.Type == "object" && (!s.isStruct() || slices.ContainsFunc(s.fields(), func(f field) bool { return f.key == key || f.schema.canHold(key) }))
}

// decode returns the statement that reads a member's value from text into v. It notes the type of an array's items.
func decode(f field, text string, items map[string]bool) string {
	s, name := f.schema.resolved(), "v."+goName(f.key)
	switch {
	case s.isStruct():
		return fmt.Sprintf("t = %s.decode(d, %s)", name, text)
	case s.goType() == "string":
		return fmt.Sprintf("%s, t = d.string(%s)", name, text)
	case s.Type == "array":
		item, each := s.Items.goType(), "decodeText"
		if items[item] = true; s.Items.resolved().isStruct() {
			each = "(*" + item + ").decode"
		}
		return fmt.Sprintf("t = decodeArray(&%s, d, %s, &d.items.%s, %s)", name, text, itemsField(item), each)
	}
	function := map[string]string{"string": "decodeText", "object": "decodeMap", "integer": "decodeInteger", "boolean": "decodeBoolean"}[s.Type]
	if f.isPointer() {
		return fmt.Sprintf("%s = new(%s)\nt = %s(%[1]s, d, %[4]s)", name, s.goType(), function, text)
	}
	return fmt.Sprintf("t = %s(&%s, d, %s)", function, name, text)
}
