//go:build !js

// Command verify-html writes verify.html: verify-html VERSION FILE. Compiled to
// WebAssembly, it is the program inside that page.
package main

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed page.html
var pageText string

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: verify-html VERSION FILE")
	}
	page, err := newPage(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], page, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newPage(version string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "spanseal-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	file := filepath.Join(scratch, "verify.wasm")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", file, "github.com/spanseal/spanseal/cmd/verify-html")
	build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w: %s", err, out)
	}
	program, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	// A program runs only with the support code of the Go that compiled it.
	support, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(program) // A buffer takes all.
	if err := w.Close(); err != nil {
		return nil, err
	}
	return []byte(strings.NewReplacer("@VERSION@", version, "@SUPPORT@", string(support),
		"@PROGRAM@", base64.StdEncoding.EncodeToString(packed.Bytes())).Replace(pageText)), nil
}
