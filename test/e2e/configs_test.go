//go:build integration

package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/manual"
)

const (
	defaultConfig  = "config/default.yaml"
	deployedConfig = "deploy/kubernetes/base/collector.yaml"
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
					layers := []tree{config}
					// A file with no receiver is a second --config, after the one that it changes.
					if config["receivers"] == nil {
						first := defaultConfig
						if strings.HasPrefix(file, "deploy/") {
							first = deployedConfig
						}
						layers = []tree{parse(t, read(t, root, first))[0], config}
					}
					assert.NoError(t, validate(t, site, layers...))
				})
			}
		}
	}
}

// The default class is where a record of no class goes anyway.
func TestNoShippedDefaultCanBeFalse(t *testing.T) {
	for _, file := range files(t, "config/*.yaml", "examples/*.yaml", "deploy/*.yaml") {
		for _, document := range parse(t, read(t, root, file)) {
			for name, value := range at(collectorConfig(document), "processors", "audit_event", "defaults") {
				assert.Regexp(t, `^scope.retention_class: default$|: \$\{env:\w+\}$`, fmt.Sprint(name, ": ", value), file)
			}
		}
	}
}

// A snippet need show only what differs from config/default.yaml.
func TestDocsSnippetsLoad(t *testing.T) {
	site := newSite(t)
	for _, page := range manual.Pages(t, root) {
		for _, snippet := range page.Blocks("yaml") {
			t.Run(page.Path, func(t *testing.T) {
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
	const sampled = "service: {pipelines: {traces/audit: {processors: [probabilistic_sampler, audit_event]}}}"
	site := newSite(t)
	for snippet, cause := range map[string]string{
		"processors: {audit_event: {setle: 1s}}":    "setle",
		"exporters: {audit_ledger/2: {signer: {}}}": "signer",
		sampled: "comes before audit_event",
	} {
		assert.ErrorContains(t, validate(t, site, overDefault(t, parse(t, snippet)[0])), cause)
	}
	assert.NoError(t, validate(t, site, overDefault(t, parse(t, sampled+"\nprocessors: {audit_event: {allow_loss_in_front: true}}")[0])))
}

// overDefault lays a part of a configuration over the default one.
func overDefault(t *testing.T, part tree) tree {
	config := parse(t, read(t, root, defaultConfig))[0]
	// These stand for what a reader's own configuration has.
	at(config, "receivers")["otlp"] = at(config, "receivers", "otlp/traces")
	at(config, "exporters")["otlp_grpc"] = tree{"endpoint": "localhost:4317"}

	pipelines := overlay(at(config, "service", "pipelines"), at(part, "service", "pipelines"))
	for section := range part {
		config[section] = overlay(at(config, section), at(part, section))
	}
	at(config, "service")["pipelines"] = pipelines
	return config
}

// overlay merges components by id, or else by type. An option is replaced as a
// whole, since its alternatives can exclude each other.
func overlay(components, changes tree) tree {
	result := tree{}
	maps.Copy(result, components)
	for id, change := range changes {
		if options, ok := change.(tree); ok {
			kind, _, _ := strings.Cut(id, "/")
			merged := tree{}
			for _, layer := range []tree{at(components, kind), at(components, id), options} {
				maps.Copy(merged, layer)
			}
			change = merged
		}
		result[id] = change
	}
	return result
}

// unsetVariable matches a reference to the environment that has no default.
var unsetVariable = regexp.MustCompile(`\$\{env:(\w+)\}`)

func validate(t *testing.T, site *harness.Site, layers ...tree) error {
	cmd := site.Command(t.Context(), "otelcol-spanseal", "validate")
	for _, layer := range layers {
		text := marshal(t, layer)
		cmd.Args = append(cmd.Args, "--config", "yaml:"+text)
		for _, match := range unsetVariable.FindAllStringSubmatch(text, -1) {
			cmd.Env = append(cmd.Env, match[1]+"="+placeholder(match[1]))
		}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func marshal(t *testing.T, document tree) string {
	text, err := yaml.Marshal(document)
	require.NoError(t, err)
	return string(text)
}

// placeholder returns a value that suits a variable of this name.
func placeholder(name string) string {
	if strings.HasSuffix(name, "DSN") {
		return "postgres://spanseal@127.0.0.1/spanseal"
	}
	return "placeholder"
}
