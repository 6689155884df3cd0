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
			out.printf("%s", encode(f))
		}
		out.printf("return enclose(b, start, '{', '}')\n}\n")
	}
}

// encode returns the statement that appends a member of v to b.
func encode(f field) string {
	s, value, member := f.schema.resolved(), f.value("v"), fmt.Sprintf("`,%q:`", f.key)
	var call string // of the buffer and the value
	switch {
	case s.goType() == "string":
		return fmt.Sprintf("b = appendText(b, %s, %s)", member, value)
	case s.Type == "string":
		return fmt.Sprintf("b = appendText(b, %s, string(%s))", member, value)
	case s.isStruct():
		call = "%[2]s.AppendJSON(%[1]s)"
	case s.Type == "array" && s.Items.resolved().isStruct():
		call = "appendObjects(%s, %s, (*" + s.Items.goType() + ").AppendJSON)"
	default:
		call = map[string]string{
			"array": "appendTexts(%s, %s)", "object": "appendMap(%s, %s)",
			"integer": "strconv.AppendInt(%s, %s, 10)", "boolean": "strconv.AppendBool(%s, %s)",
		}[s.Type]
	}
	statement := "b = " + fmt.Sprintf(call, "append(b, "+member+"...)", value)
	if present := f.present("v"); present != "true" {
		return fmt.Sprintf("if %s {\n%s\n}", present, statement)
	}
	return statement
}
