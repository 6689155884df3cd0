package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// Intake collects the facts of one request. Its zero value is ready, and it
// can be used again after Keep.
type Intake struct {
	encoded []byte
	facts   []intakeFacts
	rows    []state.Row
	// approvals are looked at without waiting for their action to settle.
	approvals []state.Partition
}

// intakeFacts is a run of facts of one partition, ending at end in encoded.
type intakeFacts struct {
	partition state.Partition
	end       int
}

// Add takes a copy of f.
func (in *Intake) Add(f *fact.Fact) {
	home := partitionOf(f.Home())
	in.encoded = f.Append(in.encoded)
	if last := len(in.facts) - 1; last >= 0 && in.facts[last].partition == home && !f.IsContext() {
		in.facts[last].end = len(in.encoded)
	} else {
		in.facts = append(in.facts, intakeFacts{home, len(in.encoded)})
	}
	for other := range linked(f) {
		in.rows = append(in.rows, state.Row{Partition: other, Slot: linkSlot(slotLink, home)})
	}
	in.rows = appendBacklinks(in.rows, f, home)
	if f.DecidesApproval() {
		in.approvals = append(in.approvals, home)
	}
}

// Keep returns nil once the intake's facts are durable. Any error is worth a retry.
func (e *Engine) Keep(ctx context.Context, in *Intake) error {
	defer func() { *in = Intake{in.encoded[:0], in.facts[:0], in.rows[:0], in.approvals[:0]} }()
	if len(in.facts) == 0 {
		return nil
	}
	if err := e.admit(ctx); err != nil {
		return err
	}
	now := e.settings.Now()
	var timers timers
	for _, t := range in.approvals {
		timers.add(state.QueueSeal, fixedTimer(now.Add(-1)), t)
	}
	quiet := settleTimer(now.Add(e.settings.Settle))
	e.recent.note(quiet, in.facts)
	// The nonce keeps apart requests that arrive at the same time, on any replica.
	nonce, start := rand.Uint64(), 0
	for _, run := range in.facts {
		row := state.Row{Partition: run.partition, Value: in.encoded[start:run.end]}
		var slot [1 + 8 + 8]byte
		if run.partition == contextOf(run.partition) {
			hash := sha256.Sum256(row.Value)
			row.Slot = string(append(append(slot[:0], slotContext), hash[:16]...))
			row.Value = append(appendTime(nil, now.UnixNano()), row.Value...)
		} else {
			row.Slot = string(binary.BigEndian.AppendUint64(appendTime(append(slot[:0], slotFacts), now.UnixNano()), nonce))
		}
		in.rows = append(in.rows, row)
		timers.add(state.QueueSeal, quiet, run.partition)
		nonce, start = nonce+1, run.end
	}
	if err := e.store.Keep(ctx, in.rows, timers.list); err != nil {
		e.gaps.begin(now)
		return fmt.Errorf("keeping evidence: %w", err)
	}
	e.gaps.end(now)
	return nil
}

// admit refuses a request while the backlog is too long. If that is shrinking
// it first holds the request for a moment, as a resend costs more than the wait.
func (e *Engine) admit(ctx context.Context) error {
	for held := time.Duration(0); e.overloaded(); held += pollInterval {
		if e.gaps.begin(e.settings.Now()); held >= maxHold || !e.draining.Load() {
			return ErrBacklog
		}
		select {
		case <-ctx.Done():
			return ErrBacklog
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// timers groups partitions into timers, small enough to share out among sweeps.
type timers struct {
	list []state.Timer
	open map[timerKey]int
}

type timerKey struct {
	queue state.Queue
	at    int64
}

func (a *timers) add(queue state.Queue, at time.Time, t state.Partition) {
	key := timerKey{queue, at.UnixNano()}
	i, ok := a.open[key]
	if !ok || len(a.list[i].Partitions) == sweepLimit/2 {
		if a.open == nil {
			a.open = map[timerKey]int{}
		}
		i, a.list = len(a.list), append(a.list, state.Timer{Queue: queue, At: at})
		a.open[key] = i
	}
	a.list[i].Partitions = append(a.list[i].Partitions, t)
}
