//go:build integration

package e2e

import (
	"context"
	"errors"
	"flag"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

var soak = flag.Duration("soak", 15*time.Second, "how long TestOverload sends")

func TestOverload(t *testing.T) {
	const (
		clients, actionsPerRequest = 96, 200
		capMiB                     = 512
	)
	site := newSite(t)
	collector := start(t, site,
		"processors::audit_event: {settle: 1s, max_wait: 10m, late_window: 1m, unresolved_window: 1m, max_backlog: 5000}")

	var requests, refusals atomic.Int64
	post := load.HTTP(site.AuditHTTP)
	ctx, cancel := context.WithTimeout(t.Context(), *soak+3*patience)
	defer cancel()
	end := time.Now().Add(*soak)
	var sending sync.WaitGroup
	for range clients {
		sending.Go(func() {
			for time.Now().Before(end) {
				first := int(requests.Add(1)-1) * actionsPerRequest
				var spans []load.Span
				for n := first; n < first+actionsPerRequest; n++ {
					spans = append(spans, load.NewAction(strconv.Itoa(n)).Usual(n)...)
				}
				request := load.NewRequest(spans...)
				for err := post(ctx, request); err != nil; err = post(ctx, request) {
					_, unanswered := errors.AsType[net.Error](err)
					if !assert.True(t, errors.Is(err, load.ErrRetry) && !unanswered, "not a retryable refusal: %v", err) {
						return
					}
					refusals.Add(1)
					time.Sleep(time.Second) // as an SDK backs off
				}
			}
		})
	}
	watched, err := process.NewProcess(int32(collector.PID()))
	require.NoError(t, err)
	var mib []uint64
	for ; time.Now().Before(end); time.Sleep(tick) {
		memory, err := watched.MemoryInfo()
		require.NoError(t, err)
		mib = append(mib, memory.RSS>>20)
	}
	sending.Wait()
	early, late := slices.Max(mib[:len(mib)/2]), slices.Max(mib[len(mib)/2:])
	actions := int(requests.Load()) * actionsPerRequest
	t.Logf("%d actions acknowledged, %d refusals; peak memory %d MiB in the first half, %d MiB in the second", actions, refusals.Load(), early, late)
	assert.Positive(t, refusals.Load(), "the load was not too much")
	assert.LessOrEqual(t, max(early, late), uint64(capMiB))

	// Events are sealed oldest first, so one more action shows when all are.
	last := load.NewAction(strconv.Itoa(actions))
	require.NoError(t, post.Deliver(ctx, load.NewRequest(last.Usual(0)...)))
	require.Eventually(t, func() bool {
		return site.Command(ctx, "spanseal", "show", "data/ledger", last.Decision).Run() == nil
	}, patience, time.Second)
	require.NoError(t, collector.Stop())
	records := make([]uint8, actions+1)
	require.NoError(t, site.EachEvent(t.Context(), func(e *record.Event) {
		if n, err := strconv.Atoi(e.Correlation.ExecutionID); assert.NoError(t, err) && e.EventType.IsAction() && len(lacking(e)) == 0 {
			records[n]++
		}
	}))
	require.Equal(t, -1, slices.IndexFunc(records, func(count uint8) bool { return count != 1 }), "an action without exactly one whole record")

	began := time.Now()
	start(t, site)
	t.Logf("ready %v after a restart on that ledger", time.Since(began).Round(time.Millisecond))
}
