//go:build integration

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

func numbered(n int) load.Action { return load.NewAction(fmt.Sprint("run", n)) }

// usualActions is what the first count actions of the usual mix come to.
func usualActions(count int) map[string]string {
	want := map[string]string{}
	for n := range count {
		want[numbered(n).Decision] = []string{
			"agent.action.denied",
			"agent.action.completed succeeded reviewer_role_unverified",
			"agent.action.completed succeeded reviewer_role_unverified",
			"agent.action.completed succeeded",
		}[min(n%10, 3)]
	}
	return want
}

// traffic is clients that resend each request until it is acknowledged, and
// never after. So whatever is lost later is the collector's loss.
type traffic struct {
	actions, acknowledged, refused atomic.Int64

	stopping atomic.Bool
	clients  sync.WaitGroup
}

func startTraffic(t *testing.T, site *harness.Site) *traffic {
	const clients, actionsPerRound = 4, 10
	tr, post := &traffic{}, load.HTTP(site.AuditHTTP)
	send := load.Client(func(ctx context.Context, r load.Request) error {
		err := post(ctx, r)
		if err != nil {
			tr.refused.Add(1)
		} else {
			tr.acknowledged.Add(1)
		}
		return err
	})
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(func() { cancel(); tr.stop() })
	for range clients {
		tr.clients.Go(func() {
			for ; !tr.stopping.Load(); time.Sleep(30 * time.Millisecond) {
				first := int(tr.actions.Add(actionsPerRound)) - actionsPerRound
				for request := range load.Batches(actionsPerRound, 8, func(n int) []load.Span { return numbered(first + n).Usual(n) }) {
					if !assert.NoError(t, send.Deliver(ctx, request)) {
						return
					}
				}
			}
		})
	}
	return tr
}

// stop lets the clients finish their actions, and returns how many there were.
func (tr *traffic) stop() int {
	tr.stopping.Store(true)
	tr.clients.Wait()
	return int(tr.actions.Load())
}

// awaitMore waits until a counter has grown by n.
func awaitMore(t *testing.T, counter *atomic.Int64, n int64) {
	t.Helper()
	target := counter.Load() + n
	require.Eventually(t, func() bool { return counter.Load() >= target }, patience, time.Millisecond)
}

// requireEachOnce checks that the usual actions are recorded, and none twice.
func requireEachOnce(t *testing.T, site *harness.Site, actions int) {
	t.Helper()
	ids, approvals := map[string]bool{}, 0
	for _, e := range awaitActions(t, site, usualActions(actions)) {
		require.False(t, ids[e.EventID], "event %s is in the ledger twice", e.EventID)
		ids[e.EventID] = true
		if e.EventType == record.EventTypeApprovalDecided {
			approvals++
		}
	}
	require.Equal(t, actions/5, approvals)
}

func TestKillUnderLoad(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, quick)
	tr := startTraffic(t, site)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		awaitMore(t, &tr.acknowledged, 1+random.Int64N(300))
		collector.Kill()
		collector = start(t, site, quick)
	}
	requireEachOnce(t, site, tr.stop())
	assert.Positive(t, tr.refused.Load(), "no kill interrupted a client")
	stopAndVerify(t, site, collector)
}

func TestOpenActionsSurviveSignals(t *testing.T) {
	interruptions := map[string]func(*testing.T, *harness.Site, *harness.Process) *harness.Process{
		"SIGTERM": func(t *testing.T, site *harness.Site, collector *harness.Process) *harness.Process {
			require.NoError(t, collector.Stop())
			return start(t, site, quick)
		},
		"SIGHUP": func(t *testing.T, _ *harness.Site, collector *harness.Process) *harness.Process {
			require.NoError(t, collector.Reload(t.Context()))
			return collector
		},
	}
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			const actions = 100
			site := newSite(t)
			collector := start(t, site, quick)
			send := func(part func([]load.Span) []load.Span) {
				for request := range load.Batches(actions, 64, func(n int) []load.Span { return part(numbered(n).Usual(n)) }) {
					require.NoError(t, load.HTTP(site.AuditHTTP)(t.Context(), request))
				}
			}
			send(func(spans []load.Span) []load.Span { return spans[:1] })
			collector = interrupt(t, site, collector)
			send(func(spans []load.Span) []load.Span { return spans[1:] })

			requireEachOnce(t, site, actions)
			events, err := site.Events(t.Context())
			require.NoError(t, err)
			for _, e := range events {
				assert.Empty(t, e.Correlation.ParentEventID, "the signal sealed %s early", e.Policy.DecisionID)
			}
			stopAndVerify(t, site, collector)
		})
	}
}

func TestFullDisk(t *testing.T) {
	for name, folder := range map[string]string{"everything": "data", "ledger only": "data/ledger"} {
		t.Run(name, func(t *testing.T) {
			const size = 96 << 20
			dir := t.TempDir()
			disk := mountTmpfs(t, filepath.Join(dir, folder), size)
			site := newSiteIn(t, dir)
			collector := start(t, site, quick, "processors::audit_event::max_backlog: 500")
			tr := startTraffic(t, site)
			awaitMore(t, &tr.acknowledged, 100)
			awaitHealth(t, site, http.StatusOK)

			// The collector frees files now and then, so the disk is topped up.
			ballast, err := os.Create(filepath.Join(disk, "ballast"))
			require.NoError(t, err)
			defer ballast.Close()
			zeros := make([]byte, size)
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				_, err := ballast.Write(zeros)
				require.ErrorIs(t, err, syscall.ENOSPC)
				status, _ := get(t, site.Health, "/status")
				require.Equal(t, http.StatusInternalServerError, status)
				require.Positive(t, tr.refused.Load())
			}, patience, tick)

			require.NoError(t, ballast.Truncate(0))
			require.NoError(t, os.Remove(ballast.Name()))
			awaitHealth(t, site, http.StatusOK)
			awaitMore(t, &tr.acknowledged, 100)
			requireEachOnce(t, site, tr.stop())
			stopAndVerify(t, site, collector)
		})
	}
}

func mountTmpfs(t *testing.T, dir string, size int) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o700))
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("mode=0700,size=", size), "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("a tmpfs cannot be mounted here: %v: %s", err, out)
	}
	t.Cleanup(func() { run(t, exec.Command("umount", dir)) })
	return dir
}

// docs/start/own-collector.md says what happens with audit_event left out.
func TestLedgerAloneAcknowledgesNothing(t *testing.T) {
	site := newSite(t)
	start(t, site, "service::pipelines::traces/audit::processors: []")
	err := load.HTTP(site.AuditHTTP)(t.Context(), load.NewRequest(numbered(0).Usual(0)...))
	assert.ErrorContains(t, err, "audit_event")
}
