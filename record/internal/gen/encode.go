package main

import "fmt"

func writeEncoders(out *source, defs []*schema) {
	out.printf("import \"strconv\"\n")
	for _, def := range defs {
		if !def.isStruct() {
			continue
		}
		out.printf("// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.")
		out.printf("func (v *%s) AppendJSON(b []byte) []byte {\nstart := len(b)", def.name)
		for _, f := range def.fields() {
			member := fmt.Sprintf("b = append(b, `,%q:`...)\n%s", f.key, encode(f.schema, f.value("v")))
			if present := f.present("v"); present != "true" {
				member = fmt.Sprintf("if %s {\n%s\n}", present, member)
			}
			out.printf("%s", member)
		}
		out.printf("return enclose(b, start, '{', '}')\n}\n")
	}
}

// encode returns the statements that append value to b.
func encode(s *schema, value string) string {
	s = s.resolved()
	switch {
	case s.isStruct():
		return fmt.Sprintf("b = %s.AppendJSON(b)", value)
	case s.Type == "array":
		return fmt.Sprintf("{\nstart := len(b)\nfor i := range %s {\nb = append(b, ',')\n%s\n}\nb = enclose(b, start, '[', ']')\n}",
			value, encode(s.Items, value+"[i]"))
	case s.Type == "object":
		return fmt.Sprintf("b = appendMap(b, %s)", value)
	case s.Type == "integer":
		return fmt.Sprintf("b = strconv.AppendInt(b, %s, 10)", value)
	case s.Type == "boolean":
		return fmt.Sprintf("b = strconv.AppendBool(b, %s)", value)
	}
	return fmt.Sprintf("b = appendString(b, string(%s))", value)
}
