//go:build integration

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/manual"
)

const module = "github.com/spanseal/spanseal"

// TestOwnCollector follows docs/start/own-collector.md, with its very snippets.
func TestOwnCollector(t *testing.T) {
	site := newSite(t)
	page := manual.Read(t, root, "docs/start/own-collector.md").Blocks("yaml")
	own := buildOwn(t, site, map[string]string{"processors": "go.opentelemetry.io/collector/processor/batchprocessor v0.165.0"})
	var components map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(run(t, site.Command(t.Context(), own, "components"))), &components))
	for kind, names := range map[string][]string{
		"receivers": {"audit_ledger"}, "processors": {"audit_event", "audit_redact"}, "exporters": {"audit_ledger"}, "extensions": {"audit_rejections"},
	} {
		for _, name := range names {
			require.Contains(t, fmt.Sprint(components[kind]), "module:"+module+" v0.1.0 name:"+name+" ", kind)
		}
	}

	startOwn := func(processors string) *harness.Process {
		collector, err := harness.Start(t.Context(), site.Command(t.Context(), own,
			"--config", write(t, site.Dir, "config.yaml", page[1]),
			"--config", "yaml:receivers::otlp/audit::protocols: {grpc: {endpoint: "+site.AuditGRPC+"}, http: {endpoint: "+site.AuditHTTP+"}}",
			"--config", "yaml:service: {telemetry: {metrics: {level: none}}, pipelines: {traces/audit: {processors: "+processors+"}}}",
			"--config", "yaml:processors::batch::timeout: 10ms", "--config", "yaml:"+impatient))
		return started(t, collector, err)
	}

	// With a batch before the ledger nothing is recorded, and the log says why.
	collector := startOwn("[audit_event, batch]")
	run(t, invoiceAgent(t, site, "-audit", "http://"+site.AuditHTTP))
	require.Eventually(t, func() bool { return bytes.Contains(collector.Log(), []byte("no batch, queue or filter")) }, patience, tick)
	require.NoError(t, collector.Stop())
	awaitActions(t, site, nil)

	// Nothing was lost either.
	collector = startOwn("[audit_event]")
	awaitActions(t, site, invoiceActions)
	stopAndVerify(t, site, collector)
}

// buildOwn builds the collector of docs/start/own-collector.md from a git URL, with a
// further module in some sections, and returns its path.
func buildOwn(t *testing.T, site *harness.Site, more map[string]string) string {
	config := manual.Read(t, root, "docs/start/own-collector.md").Blocks("yaml")[0]
	for section, gomod := range more {
		config = strings.Replace(config, section+":\n", section+":\n  - gomod: "+gomod+"\n", 1)
	}
	write(t, site.Dir, "builder-config.yaml", config)
	build := command(t, site.Dir, "go", "run", "go.opentelemetry.io/collector/cmd/builder@v0.165.0", "--config", "builder-config.yaml")
	build.Env = append(build.Environ(),
		"GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+taggedCopy(t, site.Root, "v0.1.0")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		// The tag's content differs from run to run, so it must not enter the
		// user's module cache. That cache serves everything else.
		"GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw "+goEnv(t, "GOFLAGS"),
		"GOPROXY=file://"+goEnv(t, "GOMODCACHE")+"/cache/download,"+goEnv(t, "GOPROXY"),
	)
	run(t, build)
	return filepath.Join(site.Dir, "build", "otelcol-custom")
}

func goEnv(t *testing.T, name string) string {
	return strings.TrimSpace(run(t, command(t, root, "go", "env", name)))
}

// taggedCopy commits a work tree, as it is now, to a new git repository.
func taggedCopy(t *testing.T, workTree, tag string) string {
	repository := t.TempDir()
	run(t, command(t, repository, "git", "init", "--bare"))
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message", tag}, {"tag", tag}} {
		git := command(t, workTree, "git", append([]string{"--git-dir", repository, "--work-tree", ".",
			"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		git.Env = append(git.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		run(t, git)
	}
	return repository
}
