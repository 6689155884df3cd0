// Package handoff carries finished events from the audit_event processor to the
// audit_ledger exporter, and the exporter's receipt back.
//
// The events travel in the call's context, beside the spans that stand for
// them. No client can write there, so no span can pass for a finished event.
// A queue or batch between the two components cannot fake the receipt either:
// the events then stay in the processor's outbox instead of being lost.
package handoff

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Batch is one delivery. Receivers must not change its events, or keep the
// slice once the call has returned.
type Batch struct {
	// Events are in order: an event comes after the one it amends. Sequence
	// and RecordedAt are for the ledger to fill in.
	Events []record.Event
	// RepeatSince is set if an earlier process may have delivered some of the
	// events already, at that time or later.
	RepeatSince time.Time

	// Pause is set by a ledger for which small batches are costly: how long to
	// gather events before the next batch, unless that would be a full one.
	Pause time.Duration

	stored atomic.Bool
}

// Confirm says that every event is durable in a ledger.
func (b *Batch) Confirm() { b.stored.Store(true) }

// Confirmed reports whether Confirm was called.
func (b *Batch) Confirmed() bool { return b.stored.Load() }

type contextKey struct{}

// NewContext returns a context that carries b.
func NewContext(ctx context.Context, b *Batch) context.Context {
	return context.WithValue(ctx, contextKey{}, b)
}

// FromContext returns the batch that ctx carries, or nil.
func FromContext(ctx context.Context) *Batch {
	b, _ := ctx.Value(contextKey{}).(*Batch)
	return b
}
