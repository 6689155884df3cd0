//go:build integration

package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
	_ "github.com/spanseal/spanseal/verify/s3"
)

var (
	fleetActions = flag.Int("fleet.actions", 2000, "how many actions TestFleetLosesNothing sends")
	fleetAdopt   = flag.Bool("fleet.adopt", false, "also wait, for minutes, until the killed replicas' last records are anchored")
)

// fleet is what replicas share: keys, a database and two buckets.
type fleet struct {
	t        *testing.T
	postgres *testserver.Postgres
	s3       *testserver.S3
	dsn      string
	// auditor has the keys, and runs the command line.
	auditor         *harness.Site
	ledger, anchors string
	overrides       []string
}

func newFleet(t *testing.T, timing string, postgresSettings ...string) *fleet {
	f := &fleet{t: t, s3: testserver.StartS3(t), postgres: testserver.StartPostgres(t, postgresSettings...), auditor: newSite(t)}
	f.dsn = f.postgres.NewDatabase(t)
	ledger, anchors, keys := f.s3.NewBucket(true), f.s3.NewBucket(true), filepath.Join(f.auditor.Dir, "data", "keys")
	f.ledger, f.anchors = "s3://"+ledger+"/ledger", "s3://"+anchors
	f.overrides = []string{
		"processors::audit_event: " + timing,
		fmt.Sprintf("processors::audit_event: {state: {postgres: {dsn: %q}}, fingerprint_key_file: %s/fingerprint.key}", f.dsn, keys),
		fmt.Sprintf("exporters::audit_ledger: {directory: '', s3: {bucket: %s, prefix: ledger}, signer: {key_file: %s/signing.pem}}", ledger, keys),
		fmt.Sprintf("exporters::audit_ledger::anchors: {directory: '', s3: {bucket: %s}}", anchors),
	}
	return f
}

func (f *fleet) verifyArgs(more ...string) []string {
	return append([]string{"verify", "--keys", "data/keys/registry.json", "--anchors", f.anchors, f.ledger}, more...)
}

func (f *fleet) verify() (report verify.Report) {
	out := run(f.t, f.auditor.Command(f.t.Context(), "spanseal", f.verifyArgs("--json")...))
	require.NoError(f.t, json.Unmarshal([]byte(out), &report))
	return report
}

func (f *fleet) awaitSQL(want, query string) {
	f.t.Helper()
	for deadline := time.Now().Add(3 * patience); testserver.SQL(f.t, f.dsn, query) != want; time.Sleep(5 * tick) {
		require.True(f.t, time.Now().Before(deadline), "waiting for %q from %s", want, query)
	}
}

// awaitShares waits until so many replicas hold even shares of all the shards.
func (f *fleet) awaitShares(replicas int) {
	f.t.Helper()
	f.awaitSQL("t", fmt.Sprintf(`SELECT count(*) = %d AND sum(held) = 32 AND max(held) - min(held) <= 1
		FROM (SELECT count(*) AS held FROM spanseal_shards JOIN spanseal_replicas USING (lease) GROUP BY lease) shares`, replicas))
}

// atRandom sends each try to any of the sites, and gives up on one that hangs.
func atRandom(sites ...*harness.Site) load.Client {
	var clients []load.Client
	for _, site := range sites {
		clients = append(clients, load.HTTP(site.AuditHTTP))
	}
	return func(ctx context.Context, r load.Request) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		return clients[rand.N(len(clients))](ctx, r)
	}
}

// tally is what a ledger says of the usual actions.
type tally struct {
	records, repeats, amendments, violations int
	// latest holds the summaries of each decision's latest records.
	latest map[string][]string
}

func (f *fleet) tally(ctx context.Context) (t tally, err error) {
	type action struct{ decision, summary string }
	events, replaced := map[string]*action{}, map[string]bool{}
	err = harness.EachEvent(ctx, f.ledger, func(e *record.Event) {
		t.records++
		if _, repeat := events[e.EventID]; repeat {
			t.repeats++
		}
		if events[e.EventID] = nil; e.EventType.IsAction() {
			events[e.EventID] = &action{e.Policy.DecisionID, summary(e)}
		}
		if e.EventType == record.EventTypeActionViolation {
			t.violations++
		}
		for _, id := range e.Replaces() {
			replaced[id] = true
		}
	})
	t.amendments, t.latest = len(replaced), map[string][]string{}
	for id, a := range events {
		if a != nil && !replaced[id] {
			t.latest[a.decision] = append(t.latest[a.decision], a.summary)
		}
	}
	return t, err
}

// awaitUsual waits until each of the first count usual actions has one latest,
// whole record, and there is no other.
func (f *fleet) awaitUsual(count int, wait time.Duration) (found tally) {
	want := usualActions(count)
	check := func(t require.TestingT) {
		var err error
		found, err = f.tally(f.t.Context())
		require.NoError(t, err)
		for decision, summary := range want {
			require.Equal(t, []string{summary}, found.latest[decision], decision)
		}
	}
	if wait == 0 {
		check(f.t)
	} else {
		require.EventuallyWithT(f.t, func(t *assert.CollectT) { check(t) }, wait, time.Second)
	}
	assert.Equal(f.t, count, len(found.latest)) //nolint:testifylint // Len would print every action
	assert.Zero(f.t, found.violations)
	return found
}

// sendAll delivers requests through several clients, each at its time or later.
func sendAll(t *testing.T, send load.Client, requests func(yield func(time.Time, load.Request) bool)) {
	const clients = 16
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	queue := make(chan load.Request)
	var sending sync.WaitGroup
	for range clients {
		sending.Go(func() {
			for request := range queue {
				ctx, done := context.WithTimeout(ctx, 3*patience)
				if err := send.Deliver(ctx, request); err != nil {
					assert.NoError(t, err)
					cancel()
				}
				done()
			}
		})
	}
	for at, request := range requests {
		if time.Sleep(time.Until(at)); ctx.Err() != nil {
			break
		}
		queue <- request
	}
	close(queue)
	sending.Wait()
}

func TestFleetLosesNothing(t *testing.T) {
	// Spans are shuffled over more than max_wait, so many records are amended.
	f := newFleet(t, "{settle: 200ms, max_wait: 1s}")
	var sites [3]*harness.Site
	var replicas [3]*harness.Process
	for i := range sites {
		sites[i] = newSite(t)
		replicas[i] = start(t, sites[i], f.overrides...)
	}
	f.awaitShares(3)

	var watched bytes.Buffer
	watch := f.auditor.Command(t.Context(), "spanseal", f.verifyArgs("--watch", "--interval", "1s")...)
	watch.Stdout, watch.Stderr = &watched, &watched
	require.NoError(t, watch.Start())

	end := func(i int) {
		replicas[i].Kill()
		assert.NotContains(t, string(replicas[i].Log()), "The ledger lacks records")
	}
	restart := func(i int) { end(i); replicas[i] = start(t, sites[i], f.overrides...) }
	faults := []func(){
		func() { restart(0) },
		func() { f.postgres.Restart(t) },
		func() { require.NoError(t, replicas[1].Stop()); f.awaitShares(2); restart(1) },
		func() { restart(2) },
		func() { f.s3.Kill(); time.Sleep(2 * time.Second); f.s3.Start() },
		func() { // It wakes with a memory of shards that others have taken.
			require.NoError(t, syscall.Kill(replicas[1].PID(), syscall.SIGSTOP))
			f.awaitShares(2)
			require.NoError(t, syscall.Kill(replicas[1].PID(), syscall.SIGCONT))
		},
		func() { end(2); require.NoError(t, os.RemoveAll(sites[2].Dir)) },
		func() { end(0); restart(1); restart(0) },
	}
	const leastPhase = 3 * time.Second
	for phase, fault := range faults {
		first, last := phase**fleetActions/len(faults), (phase+1)**fleetActions/len(faults)
		requests := slices.Collect(load.Batches(last-first, 32, func(n int) []load.Span { return numbered(first + n).Usual(first + n) }))
		rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		halfway, began := make(chan struct{}), time.Now()
		var sending sync.WaitGroup
		sending.Go(func() {
			passed := sync.OnceFunc(func() { close(halfway) })
			defer passed()
			sendAll(t, atRandom(sites[:]...), func(yield func(time.Time, load.Request) bool) {
				for i := 0; i < len(requests) && yield(began.Add(leastPhase*time.Duration(i)/time.Duration(len(requests))), requests[i]); i++ {
					if i == len(requests)/2 {
						passed()
					}
				}
			})
		})
		<-halfway
		fault()
		sending.Wait()
	}

	found := f.awaitUsual(*fleetActions, 3*patience)
	assert.NotZero(t, found.amendments, "the test is too gentle")
	unanchored := func() (records int64) {
		for _, chain := range f.verify().Chains {
			records += chain.Size - chain.Anchored
		}
		return records
	}
	for deadline := time.Now().Add(5 * time.Minute); *fleetAdopt && unanchored() > 0; time.Sleep(45 * time.Second) {
		require.True(t, time.Now().Before(deadline), "records stay unanchored")
	}
	require.NoError(t, replicas[0].Stop())
	require.NoError(t, replicas[1].Stop())
	report := f.verify()
	assert.EqualValues(t, found.records, report.Records)

	require.NoError(t, watch.Process.Signal(syscall.SIGTERM))
	require.NoError(t, watch.Wait(), "%s", &watched)
	assert.Contains(t, watched.String(), " new record")
	assert.Equal(t, 1, strings.Count(watched.String(), "verified everything"), "%s", &watched)
	t.Logf("%d actions: %d records in %d chains, %d amended, %d written twice, %d not anchored",
		*fleetActions, found.records, len(report.Chains), found.amendments, found.repeats, unanchored())
}
