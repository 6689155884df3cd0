//go:build integration

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/manual"
)

const runbooks = "docs/operate/backup.md"

// TestRunbooks types the page's blocks in order, and does what its sentences ask in between.
func TestRunbooks(t *testing.T) {
	site, blocks := newSite(t), manual.Read(t, root, runbooks).Blocks("sh")
	for name, target := range map[string]string{"bin": "bin", "next": "bin", "config": "config"} {
		require.NoError(t, os.Symlink(filepath.Join(site.Root, target), filepath.Join(site.Dir, name)))
	}
	site.Env = append(site.Env, "PATH="+filepath.Join(site.Dir, "bin")+":"+os.Getenv("PATH"))
	shell := func(script string) string { return run(t, site.Command(t.Context(), "/bin/sh", "-ec", script)) }
	next := func() (out string) {
		out, blocks = shell(blocks[0]), blocks[1:]
		return out
	}
	act := func(command, execution string) {
		shell("yes | spanseal " + command + " data/ledger --id " + execution + " --reason case --signer data/keys/signing.pem --anchors data/anchors")
	}
	send := func(spans ...load.Span) {
		require.NoError(t, load.HTTP(site.AuditHTTP).Deliver(t.Context(), load.NewRequest(spans...)))
	}
	want := map[string]string{}
	const completed = "agent.action.completed succeeded"
	record := func(executions ...string) {
		for _, execution := range executions {
			a := load.NewAction(execution)
			send(a.Usual(3)...)
			want[a.Decision] = completed
		}
		awaitActions(t, site, want)
	}

	collector := start(t, site, quick)
	record("erased", "held", "freed")
	act("hold", "freed")
	require.NoError(t, collector.Stop())
	next() // back up
	collector = start(t, site, quick)
	next() // check the copy

	record("lost", "lost_and_erased")
	act("hold", "held")
	act("release", "freed")
	for _, execution := range []string{"erased", "lost_and_erased"} {
		act("erase", execution)
		delete(want, load.NewAction(execution).Decision)
	}
	next() // copy the acts
	collector.Kill()
	require.NoError(t, os.RemoveAll(filepath.Join(site.Dir, "data/ledger")))

	next() // put the backup back
	out := next()
	assert.Contains(t, out, "Removed 1 record.")
	assert.Contains(t, out, "--id \"held\"\n1 hold in force.")
	collector = start(t, site, quick)
	send(load.NewAction("erased").Usual(3)...)
	record("after") // The lost action is back by itself, and neither erased one is.

	open := load.NewAction("open")
	send(open.Request(), open.Policy("allow"))
	next() // check with the new release
	require.NoError(t, collector.Stop())
	next() // swap
	collector = start(t, site, quick)
	send(open.Tool(), open.Outcome())
	want[open.Decision] = completed
	awaitActions(t, site, want)
	stopAndVerify(t, site, collector)
	assert.Empty(t, blocks, "every block was run")
}
