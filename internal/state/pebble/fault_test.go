package pebble

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
)

// user keeps numbered rows on a disk that can fail, and turns them into batches.
type user struct {
	t     *testing.T
	where string
	disk  *statetest.Disk
	store *Store // nil while stopped

	sweeps    int
	delivered map[int]int // the sweep that made each row's batch
}

func newUser(t *testing.T) *user {
	u := &user{t: t, disk: statetest.NewDisk(), delivered: map[int]int{}}
	t.Cleanup(u.stop)
	return u
}

func (u *user) start() (err error) {
	if u.store == nil {
		u.store, err = Open(Settings{Directory: "/var/state", KeyID: statetest.KeyID, FS: u.disk})
	}
	return err
}

func (u *user) stop() {
	if u.store != nil {
		_ = u.store.Close() // it repeats a failure of the disk
		u.store = nil
	}
}

func (u *user) restart() error {
	u.stop()
	return u.start()
}

func (u *user) powerCut(luck *rand.Rand) {
	left := u.disk.PowerCut(luck)
	u.stop()
	u.disk = left
	require.NoError(u.t, u.start(), u.where)
}

func (u *user) keep(number, size int) error {
	partition := statetest.Partition(number, 1)
	value := strconv.Itoa(number) + strings.Repeat(" ", size)
	return u.store.Keep(u.t.Context(), []state.Row{{Partition: partition, Slot: "x", Value: []byte(value)}}, []state.Timer{statetest.Seal(1, partition)})
}

// sweep also sets each timer once more, which brings out a row that was forwarded but not deleted.
func (u *user) sweep() error {
	u.sweeps++
	_, err := u.store.Sweep(u.t.Context(), statetest.Due(1), func(timers []state.Timer, r state.Reader) (state.Changes, error) {
		changes, err := statetest.Forward(u.t.Context())(timers, r)
		for i, row := range changes.Delete {
			changes.Outbox[i].Events = u.sweeps
			changes.Timers = append(changes.Timers, statetest.Seal(1, row.Partition))
		}
		return changes, err
	})
	return err
}

// deliver allows a batch to come again, but no row to come in two.
func (u *user) deliver() (err error) {
	for found := true; found && err == nil; {
		found, err = u.store.Deliver(u.t.Context(), func(p state.Batch) error {
			number, err := strconv.Atoi(strings.TrimSpace(string(p.Body)))
			require.NoError(u.t, err, u.where)
			require.Equal(u.t, cmp.Or(u.delivered[number], p.Events), p.Events, "%s: row %d is doubled", u.where, number)
			u.delivered[number] = p.Events
			return nil
		})
	}
	return err
}

// compact does what a store under load does in the background.
func (u *user) compact() error {
	db, err := u.store.use(u.t.Context())
	if err != nil {
		return err
	}
	defer db.users.Done()
	db.deleted.Add(1 << 20)
	return cmp.Or(db.tidy(u.t.Context()), db.fence.err())
}

// retry repeats a step until the store has recovered by itself.
func (u *user) retry(step func() error) {
	deadline := time.Now().Add(time.Minute)
	for err := step(); err != nil; err = step() {
		require.True(u.t, time.Now().Before(deadline), "%s: no recovery: %v", u.where, err)
		time.Sleep(5 * time.Millisecond)
	}
}

// finish returns the numbers of all rows that have come out.
func (u *user) finish() []int {
	for range 2 {
		require.NoError(u.t, u.sweep(), u.where)
		require.NoError(u.t, u.deliver(), u.where)
	}
	backlog, err := u.store.Backlog(u.t.Context(), statetest.At(1))
	require.NoError(u.t, err, u.where)
	require.Zero(u.t, backlog, u.where)
	u.stop()
	return slices.Sorted(maps.Keys(u.delivered))
}

// TestEveryChangeFails fails each change of a store's life in turn, in each way.
// The power is cut at that moment, or once the step that met the fault has succeeded.
func TestEveryChangeFails(t *testing.T) {
	t.Parallel()
	for _, after := range []string{"recovery", "restart", "power cut", "lucky power cut"} {
		for name, fault := range map[string]durabletest.Fault{"lost": durabletest.Lost, "landed": durabletest.Landed, "partial": durabletest.Partial} {
			t.Run(name+", "+after, func(t *testing.T) {
				t.Parallel()
				n := 1
				for live(t, n, fault, after) {
					n++
				}
				require.Greater(t, n, 20, "the life had too few changes")
			})
		}
	}
}

// live reports whether change n came up.
func live(t *testing.T, n int, fault durabletest.Fault, after string) bool {
	u := newUser(t)
	var failed atomic.Pointer[string]
	changes, dies := 0, strings.HasSuffix(after, "power cut")
	u.disk.Inject(func(op, name string) durabletest.Fault {
		if fault != durabletest.Partial || op == "write" {
			changes++
		}
		if changes == n && failed.CompareAndSwap(nil, new(fmt.Sprintf("change %d, %s %s", n, op, name))) {
			return fault
		} else if changes >= n && dies {
			return durabletest.Lost
		}
		return durabletest.None
	})
	keep := func(number, size int) func() error { return func() error { return u.keep(number, size) } }
	cut := false
	for _, step := range []func() error{
		u.start, keep(1, 10), keep(2, 40_000), u.sweep, keep(3, 300), u.compact, u.deliver, keep(4, 300), u.sweep, keep(5, 300), u.restart, u.sweep, u.deliver,
	} {
		err := step()
		if failed.Load() == nil || cut {
			require.NoError(t, err, u.where)
			continue
		}
		u.where, cut = *failed.Load(), true
		switch after {
		case "restart":
			require.NoError(t, u.restart(), u.where)
		case "power cut":
			u.powerCut(nil)
		case "lucky power cut":
			u.powerCut(rand.New(rand.NewPCG(uint64(n), 1)))
		}
		if err != nil {
			u.retry(step)
		}
		u.powerCut(nil)
	}
	u.powerCut(nil)
	require.Equal(t, []int{1, 2, 3, 4, 5}, u.finish(), u.where)
	return cut
}

// keepAll keeps rows from several goroutines until each has met an error or the rows run out.
func (u *user) keepAll(from, to, size int, acknowledged func(number int)) {
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for number := from + w; number < to; number += 4 {
				if err := u.keep(number, size); err != nil {
					assert.ErrorIs(u.t, err, syscall.ENOSPC)
					return
				}
				acknowledged(number)
			}
		})
	}
	writers.Wait()
}

func TestFaultsAmidConcurrentCalls(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		random, u := rand.New(rand.NewPCG(seed, 2)), newUser(t)
		u.where = fmt.Sprint("seed ", seed)
		require.NoError(t, u.start())
		// The rows are large enough for the log to be switched and flushed on the way.
		left := random.IntN(600)
		u.disk.Inject(func(string, string) durabletest.Fault {
			if left--; left < 0 {
				return durabletest.Lost
			}
			return durabletest.None
		})
		var mu sync.Mutex
		var acknowledged []int
		u.keepAll(0, 1000, 50_000, func(number int) {
			mu.Lock()
			defer mu.Unlock()
			acknowledged = append(acknowledged, number)
		})
		if seed%2 == 0 {
			u.disk.Inject(nil)
			u.retry(u.sweep)
		}
		u.powerCut(random)
		require.Subset(t, u.finish(), acknowledged, u.where)
	}
}

func TestFullDiskRefusesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	require.NoError(t, u.start())
	require.NoError(t, cmp.Or(u.keep(1, 10), u.sweep(), u.keep(2, 10)))

	u.disk.Inject(statetest.Full)
	for range 20 {
		require.ErrorIs(t, u.keep(3, 10), syscall.ENOSPC)
		require.ErrorIs(t, u.sweep(), syscall.ENOSPC)
		time.Sleep(5 * time.Millisecond) // so that attempts to recover fail too
	}
	require.NoError(t, u.deliver())
	require.Contains(t, u.delivered, 1, "what is sealed needs no room")

	u.disk.Inject(nil)
	u.retry(func() error { return u.keep(3, 10) })
	u.powerCut(nil)
	require.Equal(t, []int{1, 2, 3}, u.finish())
}
