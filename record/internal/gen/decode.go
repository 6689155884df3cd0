package main

import "fmt"

func writeDecoders(out *source, defs []*schema) {
	for _, def := range defs {
		if !def.isStruct() {
			continue
		}
		out.printf("func (v *%s) decode(d *decoder) {\nd.need(d.skip(`{`))", def.name)
		for _, f := range def.fields() {
			out.printf("if d.skip(`%q:`) {\n%s", f.key, decode(f))
			// What the encoder leaves out must not be there, and what it always writes must.
			if present := f.present("v"); present == "true" {
				out.printf("d.next()\n} else {\nd.need(false)\n}")
			} else {
				out.printf("d.need(%s)\nd.next()\n}", present)
			}
		}
		out.printf("d.end('}')\n}\n")
	}
}

// decode returns the statement that reads a member's value into v.
func decode(f field) string {
	s, name := f.schema.resolved(), "v."+goName(f.key)
	var value string
	switch {
	case s.isStruct():
		return name + ".decode(d)"
	case s.goType() == "string":
		value = "d.string()"
	case s.Type == "string":
		value = s.goType() + "(d.string())"
	case s.Type == "array" && s.Items.resolved().isStruct():
		value = "decodeObjects(d, (*" + s.Items.goType() + ").decode)"
	case s.Type == "array":
		value = "decodeTexts[" + s.Items.goType() + "](d)"
	default:
		value = map[string]string{"object": "d.stringMap()", "integer": "d.integer()", "boolean": "d.boolean()"}[s.Type]
	}
	if f.isPointer() {
		value = fmt.Sprintf("new(%s)", value)
	}
	return name + " = " + value
}
