package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/engine"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/state/disk"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// machine runs the engine, the embedded store and the ledger's writer on disks that fail.
type machine struct {
	t      *testing.T
	random *rand.Rand
	site   *ledgertest.Site // the keys and the clock

	stateDisk  *durabletest.FS
	ledgerDisk *durabletest.FS
	state      *disk.Store
	writer     *writer.Writer
	engine     *engine.Engine
	reader     *ingest.Reader
	errors     int64
}

func (m *machine) start() {
	key := redact.NewKey([32]byte{1})
	defaults, err := ingest.Defaults(key, spantest.Defaults())
	require.NoError(m.t, err)
	m.state, err = disk.Open(m.t.Context(), disk.Settings{Directory: "/state", KeyID: key.ID(), FS: m.stateDisk, IndexMemory: 8})
	require.NoError(m.t, err)
	settings := m.site.Settings
	settings.Ledger, settings.Anchors = dir.New(m.ledgerDisk.Disk(), "/ledger"), dir.New(m.ledgerDisk.Disk(), "/anchors")
	settings.SegmentBytes = 32 << 10
	m.writer, err = writer.Open(m.t.Context(), settings)
	require.NoError(m.t, err)
	m.reader = ingest.NewReader(ingest.Settings{Key: key, Organization: defaults.Organization})
	m.engine = engine.New(engine.Settings{
		Settle: 10 * time.Second, MaxWait: time.Minute, LateWindow: 24 * time.Hour, UnresolvedWindow: 24 * time.Hour, MaxBacklog: 1000,
		Assemble: assemble.Settings{Defaults: defaults}, Now: settings.Now,
		Ledger: writerLedger{m.writer},
	}, m.state)
}

type writerLedger struct{ *writer.Writer }

func (l writerLedger) Store(ctx context.Context, batch *delivery.Batch) error {
	return l.Append(ctx, batch.Events, batch.RepeatSince)
}

func (m *machine) powerCut() {
	var luck *rand.Rand
	if m.random.IntN(2) == 0 {
		luck = rand.New(rand.NewPCG(m.random.Uint64(), 0))
	}
	m.stateDisk, m.ledgerDisk = m.stateDisk.PowerCut(luck), m.ledgerDisk.PowerCut(luck)
	m.stop()
	m.start()
}

func (m *machine) stop() {
	require.NoError(m.t, m.state.Close())
	require.NoError(m.t, m.writer.Abandon())
}

// trouble returns a disk's faults from now on: after a few changes it fails once, fills up, or dies.
func (m *machine) trouble() func(op, name string) durabletest.Fault {
	left, kind := m.random.IntN(8), m.random.IntN(4)
	return func(op, _ string) durabletest.Fault {
		switch left--; {
		case left >= 0:
		case kind == 0:
			return map[string]durabletest.Fault{"write": durabletest.Partial, "create": durabletest.Lost}[op]
		case kind == 1 && left == -1:
			return durabletest.Landed
		case kind == 2 && left == -1, kind == 3:
			return durabletest.Lost
		}
		return durabletest.None
	}
}

func (m *machine) heal() {
	m.stateDisk.Inject = nil
	m.ledgerDisk.Inject = nil
}

// worked counts an error.
func (m *machine) worked(err error) bool {
	if err != nil {
		m.errors++
	}
	return err == nil
}

func (m *machine) send(spans []spantest.Span) (acknowledged bool) {
	m.site.Now = m.site.Now.Add(time.Millisecond)
	return m.worked(m.engine.Keep(m.t.Context(), 0, func(add func(*fact.Fact)) { m.reader.Traces(spantest.Traces(spans...), ingest.Origin{}, add) }))
}

// live sends each span until it is acknowledged, and then never again, while things go wrong.
func (m *machine) live(spans []spantest.Span) {
	ctx, deadline := m.t.Context(), time.Now().Add(time.Minute)
	for len(spans) > 0 {
		require.True(m.t, time.Now().Before(deadline), "the pipeline does not recover")
		switch dice := m.random.IntN(100); {
		case dice < 25:
			if n := min(1+m.random.IntN(4), len(spans)); m.send(spans[:n]) {
				spans = spans[n:]
			}
		case dice < 68:
			m.site.Now = m.site.Now.Add(time.Duration(m.random.IntN(15)) * time.Second)
			_, err := m.engine.Step(ctx)
			m.worked(err)
		case dice < 73:
			m.worked(m.writer.Checkpoint(ctx))
		case dice < 78:
			m.stateDisk.Inject = m.trouble()
		case dice < 85:
			m.ledgerDisk.Inject = m.trouble()
		case dice < 93:
			m.heal()
		default:
			m.powerCut()
		}
	}
	m.heal()
	for quiet := 0; quiet < 3; {
		require.True(m.t, time.Now().Before(deadline), "the pipeline does not come to rest")
		if worked, err := m.engine.Step(ctx); m.worked(err) && !worked {
			quiet, m.site.Now = quiet+1, m.site.Now.Add(10*time.Minute)
		}
	}
	require.NoError(m.t, m.writer.Checkpoint(ctx))
}

func TestFaultsLoseAndDoubleNothing(t *testing.T) {
	const actions = 20
	var met atomic.Int64
	t.Cleanup(func() { require.Greater(t, met.Load(), int64(20), "too few faults were met") })
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			dir := filepath.Join(root, "data")
			m := &machine{t: t, random: rand.New(rand.NewPCG(seed, 1)), site: ledgertest.New(t, dir), stateDisk: durabletest.New(), ledgerDisk: durabletest.New()}
			m.site.Now = spantest.Start.Add(time.Hour)
			var spans []spantest.Span
			for i := range actions {
				a := spantest.Action{Execution: "exe" + strconv.Itoa(i/2), Decision: "d" + strconv.Itoa(i)}
				spans = append(spans, a.Request(), a.Policy("require_approval"), a.Approval("approved"), a.Tool())
			}
			for chunk := range slices.Chunk(spans, 12) {
				m.random.Shuffle(len(chunk), func(i, j int) { chunk[i], chunk[j] = chunk[j], chunk[i] })
			}
			m.start()
			m.live(spans)
			require.NoError(t, m.ledgerDisk.PowerCut(nil).CopyTo(dir))
			m.stop()
			met.Add(m.errors)

			report, err := verify.Ledger(t.Context(), filepath.Join(dir, "ledger"), verify.Settings{Registry: m.site.Registry, Anchors: m.site.Anchors})
			require.NoError(t, err)
			require.Equal(t, verify.StatusValid, report.Status, report)

			// Each action has one line of records, which ends in a whole one, and one approval.
			events, err := (&harness.Site{Dir: root}).Events(t.Context())
			require.NoError(t, err)
			latest, approvals := map[string]record.Event{}, map[string]int{}
			for _, e := range events {
				if !e.EventType.IsAction() {
					approvals[e.Approval.RequestID]++
					require.Equal(t, 1, approvals[e.Approval.RequestID])
					continue
				}
				require.Equal(t, latest[e.Policy.DecisionID].EventID, e.Correlation.ParentEventID)
				latest[e.Policy.DecisionID] = *e
			}
			require.Len(t, approvals, actions)
			require.Len(t, latest, actions)
			for _, e := range latest {
				require.Equal(t, record.EventTypeActionCompleted, e.EventType)
				require.Len(t, e.Lineage.Steps, 4)
			}
		})
	}
}
