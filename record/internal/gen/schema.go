package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// schema is the part of JSON Schema that the generator understands.
type schema struct {
	Dialect     string             `json:"$schema"`
	ID          string             `json:"$id"`
	Title       string             `json:"title"`
	Description string             `json:"description"`
	Defs        map[string]*schema `json:"$defs"`
	Ref         string             `json:"$ref"`
	Type        string             `json:"type"`

	Properties           map[string]*schema `json:"properties"`
	Required             []string           `json:"required"`
	AdditionalProperties additional         `json:"additionalProperties"`
	MaxProperties        *int64             `json:"maxProperties"`

	Items    *schema `json:"items"`
	Contains *schema `json:"contains"`
	MinItems *int64  `json:"minItems"`
	MaxItems *int64  `json:"maxItems"`

	Const     string   `json:"const"`
	Enum      []string `json:"enum"`
	Pattern   string   `json:"pattern"`
	MinLength int      `json:"minLength"`
	Minimum   *int64   `json:"minimum"`
	Maximum   *int64   `json:"maximum"`

	AllOf []*schema `json:"allOf"`
	AnyOf []*schema `json:"anyOf"`
	Not   *schema   `json:"not"`
	If    *schema   `json:"if"`
	Then  *schema   `json:"then"`
	Else  *schema   `json:"else"`

	name   string  // in Go, for a definition
	target *schema // what Ref names
}

// additional is false for a struct, and a plain string schema for a map.
type additional string

func (a *additional) UnmarshalJSON(text []byte) error {
	*a = additional(strings.Join(strings.Fields(string(text)), ""))
	if *a != "false" && *a != `{"type":"string"}` {
		return fmt.Errorf("additionalProperties %s is not supported", text)
	}
	return nil
}

func parse(text []byte) (*schema, error) {
	root := &schema{name: "Record"}
	if err := json.Unmarshal(text, root, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	for name, def := range root.Defs {
		def.name = goName(name)
	}
	for _, def := range root.definitions() {
		if err := def.link(root.Defs); err != nil {
			return nil, fmt.Errorf("%s: %w", def.name, err)
		}
	}
	return root, nil
}

// link resolves the references that give a value its type, or a version its rules.
func (s *schema) link(defs map[string]*schema) error {
	if s.Ref != "" {
		if s.target = defs[strings.TrimPrefix(s.Ref, "#/$defs/")]; s.target == nil {
			return fmt.Errorf("%s is not defined", s.Ref)
		}
	}
	if s.Type == "object" && s.AdditionalProperties == "" {
		return fmt.Errorf("an object must state additionalProperties")
	}
	for _, inner := range append(slices.Collect(maps.Values(s.Properties)), s.Items, s.Then) {
		if inner == nil {
			continue
		}
		if err := inner.link(defs); err != nil {
			return err
		}
	}
	return nil
}

func (s *schema) definitions() []*schema {
	all := []*schema{s}
	for _, name := range slices.Sorted(maps.Keys(s.Defs)) {
		all = append(all, s.Defs[name])
	}
	return all
}

func (s *schema) resolved() *schema {
	if s.target != nil {
		return s.target
	}
	return s
}

func (s *schema) isStruct() bool { return s.AdditionalProperties == "false" }

// goType is the Go type of a value that s describes.
func (s *schema) goType() string {
	s = s.resolved()
	switch {
	case s.isStruct() || s.Enum != nil && s.name != "":
		return s.name
	case s.Type == "array":
		return "[]" + s.Items.goType()
	}
	return map[string]string{"object": "map[string]string", "string": "string", "integer": "int64", "boolean": "bool"}[s.Type]
}

// field is a member of an object. The zero value of an optional one means
// that it is absent, so it is a pointer where false or 0 is a value.
type field struct {
	key      string
	schema   *schema
	required bool
}

// fields returns the members in RFC 8785 order.
func (s *schema) fields() []field {
	var all []field
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		all = append(all, s.field(key))
	}
	return all
}

func (s *schema) field(key string) field {
	if s.Properties[key] == nil {
		panic(fmt.Sprintf("a rule names %s, which %s does not have", key, s.name))
	}
	return field{key, s.Properties[key], slices.Contains(s.Required, key)}
}

func (f field) isPointer() bool {
	t := f.schema.resolved()
	return !f.required && (t.Type == "boolean" || t.Type == "integer" && *t.Minimum <= 0)
}

// value is the expression for the field of owner, given that it is present.
func (f field) value(owner string) string {
	if f.isPointer() {
		return "*" + owner + "." + goName(f.key)
	}
	return owner + "." + goName(f.key)
}

// present is the condition under which the encoder writes the field. An empty
// string is never written, required or not.
func (f field) present(owner string) string {
	name, t := owner+"."+goName(f.key), f.schema.resolved()
	switch {
	case t.Type == "string":
		return name + ` != ""`
	case f.required:
		return "true"
	case t.isStruct():
		return "!" + name + ".IsZero()"
	case t.Type == "integer" && !f.isPointer():
		return name + " != 0"
	}
	return name + " != nil"
}

func goName(key string) string {
	var name string
	for _, word := range strings.FieldsFunc(key, func(r rune) bool { return r == '_' || r == '.' }) {
		if short, ok := map[string]string{"id": "ID", "ids": "IDs", "ok": "OK"}[word]; ok {
			name += short
		} else {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return name
}
