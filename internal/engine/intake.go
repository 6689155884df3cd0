package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
)

const (
	// Requests in hand may have so many bytes: those up to smallRequest together,
	// and as many again the larger ones, so that neither kind shuts out the other.
	requestBudget = 16 << 20
	smallRequest  = 1 << 20
	// entryBytes is about the most of a request's facts that are appended at once.
	entryBytes = 2 << 20

	maxHold = 2 * time.Second // well within an SDK's 10 s
)

// Why requests are refused, apart from a store that fails.
var (
	ErrBacklog = errors.New("too much evidence is waiting for the ledger")
	ErrBusy    = errors.New("too many bytes of other requests are being read")
)

// Keep returns nil once the facts that read gives to add are durable. size is
// that of the request in bytes. Any error is worth a retry.
func (e *Engine) Keep(ctx context.Context, size int, read func(add func(*fact.Fact))) error {
	if !e.requests.admit(size) {
		e.gaps.begin(e.settings.Now())
		return ErrBusy
	}
	defer e.requests.release(size)
	in := e.intakes.Get().(*intake)
	in.ctx = ctx
	read(in.add)
	in.flush()
	err := in.err
	in.ctx, in.err = nil, nil
	e.intakes.Put(in)
	return err
}

// intake turns the facts of one request into entries.
type intake struct {
	engine  *Engine
	ctx     context.Context
	entries entries
	size    int
	err     error
	keys    keyer
	names   []name
}

// add takes a copy of f. A request that fails midway leaves some of its facts
// in the log, and its resend then repeats them, which changes nothing.
func (in *intake) add(f *fact.Fact) {
	if in.err != nil {
		return
	}
	home := in.keys.of(f.Home())
	in.names = in.keys.appendNames(in.names[:0], f)
	if in.size += in.entries.addFact(home, in.names, f); in.size > entryBytes {
		in.flush()
	}
}

func (in *intake) flush() {
	if in.size == 0 {
		return
	}
	e := in.engine
	in.size, in.err = 0, e.awaitRoom(in.ctx)
	now := e.settings.Now()
	if taken := in.entries.take(now); in.err != nil {
		return
	} else if err := e.store.Append(in.ctx, taken); err != nil {
		in.err = fmt.Errorf("keeping evidence: %w", err)
		e.gaps.begin(now)
		return
	}
	e.gaps.end(now)
}

// awaitRoom refuses a request while the backlog is too long. If that is shrinking
// it first holds the request for a moment, as a resend costs more than the wait.
func (e *Engine) awaitRoom(ctx context.Context) error {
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

// requests counts the bytes of the requests in hand, small and large.
type requests struct {
	mu    sync.Mutex
	bytes [2]int
}

// admit takes a request of any size if no other of its kind is in hand.
func (r *requests) admit(size int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	inHand := &r.bytes[min(size/smallRequest, 1)]
	if *inHand > 0 && *inHand+size > requestBudget {
		return false
	}
	*inHand += size
	return true
}

func (r *requests) release(size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes[min(size/smallRequest, 1)] -= size
}
