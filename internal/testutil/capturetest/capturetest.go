// Package capturetest gives tests the captured telemetry of real agents, and what really happened.
package capturetest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Call is a call that the model asked for. testdata/captures/README.md explains the fields.
type Call struct {
	End      string   `json:"end"`
	CallID   string   `json:"call_id"`
	Tool     string   `json:"tool"`
	Kind     string   `json:"kind"`
	Approval string   `json:"approval"`
	Agents   []string `json:"agents"`
	User     string   `json:"user"`
	Session  string   `json:"session"`
	NotShown bool     `json:"not_shown"`
	NotSent  bool     `json:"not_sent"`
}

// Scenario is one run.
type Scenario struct {
	// Name is the set-up's folder, a slash, and the run's name.
	Name  string
	Calls []Call
	path  string
}

// All returns the scenarios of the repository's captures, in the order of their names.
func All(t testing.TB) (all []Scenario) {
	root, err := os.Getwd()
	require.NoError(t, err)
	for ; len(all) == 0; root = filepath.Dir(root) {
		require.NotEqual(t, root, filepath.Dir(root), "no testdata/captures above the test")
		all = In(t, filepath.Join(root, "testdata", "captures"))
	}
	return all
}

// In is All for the captures in a folder.
func In(t testing.TB, folder string) (all []Scenario) {
	files, err := filepath.Glob(filepath.Join(folder, "*", "truth.json"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		var truth map[string][]Call
		require.NoError(t, json.Unmarshal(content, &truth))
		for _, name := range slices.Sorted(maps.Keys(truth)) {
			all = append(all, Scenario{name, truth[name], filepath.Join(filepath.Dir(file), filepath.Base(name))})
		}
	}
	return all
}

// Requests returns the scenario's export requests in OTLP/JSON, traces first.
func (s Scenario) Requests(t testing.TB) (requests [][]byte) {
	for _, suffix := range [...]string{".jsonl", ".jsonl.gz", ".logs.jsonl", ".logs.jsonl.gz"} {
		content, err := os.ReadFile(s.path + suffix)
		if os.IsNotExist(err) {
			continue
		}
		require.NoError(t, err)
		if strings.HasSuffix(suffix, ".gz") {
			reader, err := gzip.NewReader(bytes.NewReader(content))
			require.NoError(t, err)
			content, err = io.ReadAll(reader)
			require.NoError(t, err)
		}
		requests = slices.AppendSeq(requests, bytes.Lines(content))
	}
	require.NotEmpty(t, requests, s.Name)
	return requests
}
