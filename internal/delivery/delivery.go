// Package delivery joins the audit_event processor to the audit_ledger exporters
// of its pipelines.
//
// At its start the processor sends a Greeting down each pipeline, in the call's
// context, where no client can write. Each ledger that gets it answers with
// itself. From then on the processor calls the ledgers directly, so no sampler
// or other exporter can hold up an event, and no span can pass for one.
package delivery

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Ledger is what the processor needs of a ledger. Any error is worth a retry.
type Ledger interface {
	// Store returns nil once each event is durable, or is withheld as erased.
	Store(ctx context.Context, batch *Batch) error
	// Recall takes ids of events, actions and answers, and leaves out those that the
	// ledger lacks. It maps an event that was ever stored or withheld to itself, an
	// answer likewise, and an action to its latest record that is not erased.
	Recall(ctx context.Context, ids []string) (map[string]string, error)
	// Erasures maps each erased action to a time: its evidence from before then
	// must go. It is cheap enough to call every few seconds.
	Erasures(ctx context.Context) (map[string]time.Time, error)
}

// AnswerID names the answer that an approval's event records. Unlike the event's
// id, it is the same in every release and under any defaults.
func AnswerID(e *record.Event) string {
	a := &e.Approval
	return strings.Join([]string{e.Correlation.ActionID, string(a.Decision), a.DecidedAt, a.Reviewer.ID, a.ArgumentsDigest}, "/")
}

// ActionOf returns the action's id for that of an answer, and any other id as it is.
func ActionOf(id string) string {
	action, _, _ := strings.Cut(id, "/")
	return action
}

// Batch is one delivery. A ledger must not change its events, or keep the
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
}

// Greeting marks what the processor sends down a pipeline, and collects the
// ledgers that it reaches.
type Greeting struct {
	mu      sync.Mutex
	ledgers Ledgers
}

// Answer adds a ledger, which must be comparable.
func (g *Greeting) Answer(l Ledger) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.ledgers, l) {
		g.ledgers = append(g.ledgers, l)
	}
}

// Ledgers returns those that have answered.
func (g *Greeting) Ledgers() Ledgers {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.ledgers)
}

type contextKey struct{}

// NewContext returns a context that carries g.
func NewContext(ctx context.Context, g *Greeting) context.Context {
	return context.WithValue(ctx, contextKey{}, g)
}

// FromContext returns the greeting that ctx carries, or nil.
func FromContext(ctx context.Context) *Greeting {
	g, _ := ctx.Value(contextKey{}).(*Greeting)
	return g
}
