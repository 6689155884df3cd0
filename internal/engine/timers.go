package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// A timer has up to so many wakes, within so much time.
	timerWakes = 4096
	timerSpan  = maxHeld / 3
)

// checkpoint is what a shard's next holder must know beside its log.
type checkpoint struct {
	timers []*timer
	// confirmed is the last event that a ledger is known to have stored.
	confirmed eventID
	// repairing says that a repair has begun and not ended.
	repairing bool
	// saved is the stored form that the store has.
	saved string
}

// timer names a row of wakes. It stays until all that they open is closed again.
type timer struct {
	key   state.Key
	at    int64 // of the first wake
	wakes int
	fired bool
}

func (c *checkpoint) encode() []byte {
	b := appendInts(appendBools(slices.Clone(c.confirmed[:]), c.repairing), len(c.timers))
	for _, t := range c.timers {
		b = appendInts(append(b, t.key[:]...), t.at, int64(t.wakes))
	}
	return appendChecksum(b, 0)
}

// decodeCheckpoint takes damage for a reason to repair, which wakes every row.
func decodeCheckpoint(value []byte) *checkpoint {
	c, d := &checkpoint{}, checked(value)
	c.confirmed = eventID(d.key())
	d.bools(&c.repairing)
	for range d.count() {
		c.timers = append(c.timers, &timer{key: d.key(), at: d.int(), wakes: int(d.int())})
	}
	if d.failed {
		c = &checkpoint{repairing: value != nil}
	}
	c.saved = string(c.encode())
	return c
}

// addTimers puts wakes into rows of the next commit.
func (w *worker) addTimers(wakes []wake) {
	slices.SortStableFunc(wakes, func(a, b wake) int {
		return cmp.Or(cmp.Compare(a.key.Shard(w.shards), b.key.Shard(w.shards)), cmp.Compare(a.at, b.at))
	})
	for len(wakes) > 0 {
		first, shard := wakes[0], wakes[0].key.Shard(w.shards)
		var hash [16]byte
		rand.Read(hash[:])
		t := &timer{key: makeKey(first.key[0], hash[:], kindTimer), at: first.at}
		var value []byte
		for ; len(wakes) > 0 && t.wakes < timerWakes && wakes[0].key.Shard(w.shards) == shard && wakes[0].at-first.at < timerSpan; wakes = wakes[1:] {
			value, t.wakes = appendWakeItem(value, wakes[0]), t.wakes+1
		}
		w.checkpoints[shard].timers = append(w.checkpoints[shard].timers, t)
		w.rows = append(w.rows, state.Row{Key: t.key, Expires: w.expiryAfterWait(max(t.at, w.now)), Value: appendChecksum(value, 0)})
	}
}

// fireTimers takes up some of the timers that are due, and reports whether more are.
func (w *worker) fireTimers(ctx context.Context) (more bool, err error) {
	// Only a clock that has been turned back can have set one for later.
	latest := w.now + int64(max(w.settings.MaxWait, maxBackoff)+3*w.settings.Settle+2*clockSlack)
	var due []*timer
	for _, shard := range slices.Sorted(maps.Keys(w.checkpoints)) {
		for _, t := range w.checkpoints[shard].timers {
			if !t.fired && (t.at <= w.now || t.at > latest) {
				due = append(due, t)
			}
		}
	}
	slices.SortStableFunc(due, func(a, b *timer) int { return cmp.Compare(a.at, b.at) })
	var keys []state.Key
	for wakes := 0; len(keys) < len(due) && wakes < timerWakes; {
		keys, wakes = append(keys, due[len(keys)].key), wakes+due[len(keys)].wakes
	}
	if len(keys) == 0 {
		return false, nil
	}
	values, err := w.lease.Rows(ctx, keys, maxLoad)
	for i, value := range values {
		due[i].fired = true
		from := w.hold(&held{timer: due[i], arrived: w.now})
		if d := checked(value); !w.ingest(from, d.rest) {
			w.startRepair()
		}
		for _, o := range from.opened {
			if o.at > latest {
				w.wake(from, wake{key: o.key, at: w.now})
			}
		}
	}
	return len(values) < len(due), err
}

// expiry returns, in Unix seconds, a time at which a window that opens at from has
// passed. It is rounded up by at most a quarter of the window, or a second, so
// that what is written at about the same time can be dropped together.
func expiry(from int64, window time.Duration) int64 {
	step := int64(1)
	for step*8 <= int64(window/time.Second) {
		step *= 2
	}
	seconds := from/int64(time.Second) + (from%int64(time.Second)+int64(window)+int64(time.Second)-1)/int64(time.Second)
	return (seconds + step - 1) / step * step
}

// waitingExpiry covers the usual life of what arrives at a time: the longest wait, then the late window.
func (e *Engine) waitingExpiry(arrived int64) int64 {
	return expiry(arrived, e.settings.MaxWait+e.settings.LateWindow)
}

// expiryAfterWait covers a row that is to be looked at at a time.
func (e *Engine) expiryAfterWait(at int64) int64 {
	return e.waitingExpiry(at - int64(e.settings.MaxWait))
}
