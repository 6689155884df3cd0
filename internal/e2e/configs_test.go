//go:build integration

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/spanseal/spanseal/internal/rig"
)

// tree is a YAML mapping.
type tree = map[string]any

func parse(t *testing.T, text string) (documents []tree) {
	t.Helper()
	for part := range strings.SplitSeq(text, "\n---\n") {
		var document tree
		require.NoError(t, yaml.Unmarshal([]byte(part), &document), part)
		documents = append(documents, document)
	}
	return documents
}

// at returns the mapping at a path, or nil.
func at(node tree, path ...string) tree {
	for _, key := range path {
		node, _ = node[key].(tree)
	}
	return node
}

// files returns the project's files that match git's patterns.
func files(t *testing.T, patterns ...string) []string {
	t.Helper()
	args := append([]string{"ls-files", "--cached", "--others", "--exclude-standard", "--"}, patterns...)
	found := strings.Fields(run(t, command(t, root, "git", args...)))
	require.NotEmpty(t, found)
	return found
}

// collectorConfig returns the Collector configuration in a document, which may
// be a resource for the OpenTelemetry Operator. It is nil if there is none.
func collectorConfig(document tree) tree {
	if document["kind"] == "OpenTelemetryCollector" {
		return at(document, "spec", "config")
	}
	for _, section := range []string{"receivers", "processors", "exporters", "extensions", "service"} {
		if at(document, section) != nil { // in a builder's configuration they are lists
			return document
		}
	}
	return nil
}

func TestConfigFilesLoad(t *testing.T) {
	site := newSite(t)
	for _, file := range files(t, "config/*.yaml", "examples/*.yaml", "deploy/*.yaml") {
		for _, document := range parse(t, read(t, root, file)) {
			if config := collectorConfig(document); config != nil {
				t.Run(file, func(t *testing.T) {
					if config["receivers"] == nil {
						config = overDefault(t, config)
					}
					assert.NoError(t, validate(t, site, config))
				})
			}
		}
	}
}

// A snippet need show only what differs from config/default.yaml.
func TestDocsSnippetsLoad(t *testing.T) {
	site := newSite(t)
	for _, page := range files(t, "*.md") {
		for _, snippet := range snippets(t, filepath.Join(root, page), "yaml") {
			t.Run(page, func(t *testing.T) {
				for _, document := range parse(t, snippet) {
					if config := collectorConfig(document); config != nil {
						assert.NoError(t, validate(t, site, overDefault(t, config)), snippet)
					} else {
						assert.NotContains(t, snippet, "audit_", "a Collector snippet begins with its section, such as processors")
					}
				}
			})
		}
	}
}

func TestMistakesDoNotLoad(t *testing.T) {
	site := newSite(t)
	for snippet, cause := range map[string]string{
		"processors: {audit_event: {setle: 1s}}":    "setle",
		"exporters: {audit_ledger/2: {signer: {}}}": "signer",
	} {
		assert.ErrorContains(t, validate(t, site, overDefault(t, parse(t, snippet)[0])), cause)
	}
}

// overDefault lays a part of a configuration over the default one. Each option
// that the part gives a component replaces the default's as a whole, as some
// exclude each other.
func overDefault(t *testing.T, part tree) tree {
	config := parse(t, read(t, root, "config", "default.yaml"))[0]
	// These stand for what a reader's own configuration has.
	at(config, "receivers")["otlp"] = at(config, "receivers", "otlp/traces")
	at(config, "exporters")["otlp_grpc"] = tree{"endpoint": "localhost:4317"}
	for section := range part {
		if config[section] == nil {
			config[section] = tree{}
		}
		for id, value := range at(part, section) {
			if options, ok := value.(tree); ok {
				kind, _, _ := strings.Cut(id, "/")
				merged := tree{}
				maps.Copy(merged, at(config, section, kind))
				maps.Copy(merged, at(config, section, id))
				maps.Copy(merged, options)
				value = merged
			}
			at(config, section)[id] = value
		}
	}
	return config
}

// unsetVariable matches a reference to the environment that has no default.
var unsetVariable = regexp.MustCompile(`\$\{env:(\w+)\}`)

func validate(t *testing.T, site *rig.Site, config tree) error {
	text, err := yaml.Marshal(config)
	require.NoError(t, err)
	cmd := site.Command(t.Context(), "otelcol-spanseal", "validate", "--config", write(t, site.Dir, "config.yaml", string(text)))
	for _, match := range unsetVariable.FindAllStringSubmatch(string(text), -1) {
		cmd.Env = append(cmd.Env, match[1]+"="+placeholder(match[1]))
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// placeholder returns a value that suits a variable of this name.
func placeholder(name string) string {
	switch {
	case strings.HasSuffix(name, "DSN"):
		return "postgres://spanseal@127.0.0.1/spanseal"
	case strings.HasSuffix(name, "_IP"):
		return "127.0.0.1"
	}
	return "placeholder"
}
