//go:build integration

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/manual"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// TestTaggingSnippets runs the programs of docs/start/tagging.md.
func TestTaggingSnippets(t *testing.T) {
	// Each takes the source, and returns the command line that runs it.
	languages := map[string]func(t *testing.T, dir, source string) []string{
		"go": func(t *testing.T, dir, source string) []string {
			run(t, command(t, root, "go", "build", "-o", dir, write(t, dir, "agent.go", source)))
			return []string{filepath.Join(dir, "agent")}
		},
		"python": func(t *testing.T, dir, source string) []string {
			python := testserver.Program(t, "python3")
			if command(t, dir, python, "-c", "import opentelemetry.exporter.otlp.proto.http").Run() != nil {
				testserver.Missing(t, "Python's opentelemetry-exporter-otlp-proto-http")
			}
			return []string{python, write(t, dir, "agent.py", source)}
		},
		"ts": func(t *testing.T, dir, source string) []string {
			npm := testserver.Program(t, "npm")
			write(t, dir, "package.json", read(t, "testdata", "package.json"))
			write(t, dir, "agent.ts", source)
			run(t, command(t, dir, npm, "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"))
			run(t, command(t, dir, npm, "run", "build"))
			return []string{testserver.Program(t, "node"), "agent.js"}
		},
	}
	for language, prepare := range languages {
		t.Run(language, func(t *testing.T) {
			site := newSite(t)
			sources := manual.Read(t, root, "docs/start/tagging.md").Blocks(language)
			require.Len(t, sources, 1)
			line := prepare(t, site.Dir, sources[0])
			site.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + site.AuditHTTP, "OTEL_TRACES_SAMPLER=always_off", "OTEL_EXPORTER_OTLP_TIMEOUT=" + exportTimeout(language)}

			collector := start(t, site, impatient)
			assert.Contains(t, run(t, site.Command(t.Context(), line[0], line[1:]...)), "refunded")
			awaitActions(t, site, map[string]string{"dec_1": "agent.action.completed succeeded"})
			stopAndVerify(t, site, collector)

			out, err := site.Command(t.Context(), line[0], line[1:]...).CombinedOutput()
			assert.Error(t, err)
			assert.NotContains(t, string(out), "refunded", "it acted with no collector")
		})
	}
}

// exportTimeout is three seconds. Python's exporter does not count in milliseconds.
func exportTimeout(language string) string {
	if language == "python" {
		return "3"
	}
	return "3000"
}
