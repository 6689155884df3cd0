// Command gen derives the record's Go types, canonical encoder and decoder, and checks
// from schema.json. It knows only the keywords that the schema uses and stops at
// any other, so a rule cannot be left out silently.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
)

func main() {
	text, err := os.ReadFile("schema.json")
	if err != nil {
		log.Fatal(err)
	}
	files, err := generate(text)
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(name, source, 0o600); err != nil {
			log.Fatal(err)
		}
	}
}

// source is a Go file being written.
type source struct{ bytes.Buffer }

func (s *source) printf(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// generate returns the content of each generated file by name.
func generate(text []byte) (map[string][]byte, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, write := range map[string]func(*source, []*schema){
		"generated_types.go":  writeTypes,
		"generated_encode.go": writeEncoders,
		"generated_decode.go": writeDecoders,
		"generated_valid.go":  writeChecks,
	} {
		var s source
		s.printf("// Code generated from schema.json. DO NOT EDIT.\n\npackage record\n")
		write(&s, root.definitions())
		if files[name], err = format.Source(s.Bytes()); err != nil {
			return nil, fmt.Errorf("formatting %s: %w", name, err)
		}
	}
	return files, nil
}
