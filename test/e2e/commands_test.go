//go:build integration

package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/manual"
)

var (
	// runnable matches calls of spanseal on files, and the making of such a file.
	runnable    = regexp.MustCompile(`^((bin/)?spanseal .*(data/|\.zip|new/ledger)|printf )`)
	needsServer = regexp.MustCompile(`spanseal serve |vault:|s3://|--timestamp-`)
	// The docs show these two finding something, which is status 1.
	findsFault = regexp.MustCompile(`^spanseal (reconcile|check) `)
	// varying matches what differs from run to run: times, hashes and alignment.
	varying   = regexp.MustCompile(`\d{4}-\d\d-\d\d [\d:.]+|[0-9a-f]{12,}| +`)
	theftTime = regexp.MustCompile(`--stolen-at \S+`)
)

// TestDocsCommandsRun types each page's commands, in order, in a copy of what
// `make demo` leaves, and compares what they print with what the page shows.
func TestDocsCommandsRun(t *testing.T) {
	demo := newSite(t)
	collector := start(t, demo, read(t, root, "examples/invoice-agent/tools.yaml"), impatient)
	run(t, invoiceAgent(t, demo, "-audit", "http://"+demo.AuditHTTP))
	awaitActions(t, demo, invoiceActions)
	require.NoError(t, collector.Stop())

	var ran int
	for _, page := range manual.Pages(t, root) {
		if strings.HasPrefix(page.Path, "examples/") || page.Path == runbooks {
			continue // they have tests of their own
		}
		t.Run(page.Path, func(t *testing.T) {
			reader := newReader(t, demo)
			for _, shown := range page.Commands() {
				if runnable.MatchString(shown.Line) && !needsServer.MatchString(shown.Line) {
					ran++
					reader.follow(t, shown)
				}
			}
		})
	}
	assert.NotZero(t, ran)
}

// reader is someone at a shell, with the files that the docs take as given.
type reader struct {
	*harness.Site
	keyID string
}

func newReader(t *testing.T, demo *harness.Site) reader {
	site := &harness.Site{Root: demo.Root, Dir: t.TempDir(), Env: []string{"PATH=" + filepath.Join(demo.Root, "bin") + ":" + os.Getenv("PATH")}}
	for _, name := range []string{"data", "old", "new"} {
		require.NoError(t, os.CopyFS(filepath.Join(site.Dir, name), os.DirFS(filepath.Join(demo.Dir, "data"))))
	}
	for _, name := range []string{"bin", "config", "testdata"} {
		require.NoError(t, os.Symlink(filepath.Join(demo.Root, name), filepath.Join(site.Dir, name)))
	}
	run(t, site.Command(t.Context(), "spanseal", "export", "data/ledger", "--signer", "data/keys/signing.pem", "-o", "bundle.zip"))
	write(t, site.Dir, "staff.csv", "Ann,ann@example.org\n")
	text := read(t, demo.Dir, "data/keys/registry.json")
	write(t, site.Dir, "registry.json", text)

	var registry struct {
		Keys []struct {
			ID string `json:"key_id"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &registry))
	return reader{site, registry.Keys[0].ID}
}

func (r reader) follow(t *testing.T, shown manual.Command) {
	line := strings.ReplaceAll(shown.Line, "KEY_ID", r.keyID)
	line = theftTime.ReplaceAllString(line, "--stolen-at "+time.Now().Format(time.RFC3339Nano))
	t.Log("$", line)
	cmd := r.Command(t.Context(), "/bin/sh", "-c", "exec "+line)
	cmd.Stdin = strings.NewReader("y\n")
	switch {
	case strings.Contains(line, " --watch "):
		watchOnce(t, cmd)
		return
	case strings.HasPrefix(line, "spanseal init "):
		cmd.Dir = t.TempDir() // it overwrites nothing
	}

	out, err := cmd.CombinedOutput()
	if findsFault.MatchString(line) {
		require.EqualError(t, err, "exit status 1", "%s", out)
	} else {
		require.NoError(t, err, "%s", out)
	}
	printed := varying.ReplaceAllString(string(out), " ")
	for _, want := range shown.Output {
		want, _, _ = strings.Cut(want, "…")
		assert.Contains(t, printed, strings.TrimSpace(varying.ReplaceAllString(want, " ")))
	}
}

// watchOnce ends a watch after its first verdict.
func watchOnce(t *testing.T, cmd *exec.Cmd) {
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop() // Wait reports it.
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "valid: ") {
			require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		}
	}
	require.NoError(t, cmd.Wait())
}
