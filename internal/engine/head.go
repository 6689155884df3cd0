package engine

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// head is what the engine remembers of an action's latest record. For context,
// seen is as of when its actions were last woken. That of a long session has
// only through, its latest arrival, and event, which changes with each sweep.
type head struct {
	event   [16]byte
	content [16]byte // the hash of the event without its id and parents
	seen    uint64   // a checksum of the facts that it was made from
	through int64    // the latest arrival among them
	expires int64
	verdict assemble.Verdict
}

// retired reports whether a record of another action has replaced this one.
func (h *head) retired() bool { return h.content == [16]byte{} }

// A head's row is its fixed part, whether a violation was withdrawn, and the
// proofs. That of a record of schema 1.0.0 is the fixed part alone.
const (
	headSize  = 16 + 16 + 3*8
	proofSize = 12 + 8 + 1
)

func (h *head) row(t state.Partition) state.Row {
	b := append(append(make([]byte, 0, headSize+1), h.event[:]...), h.content[:]...)
	b = appendTime(appendTime(binary.BigEndian.AppendUint64(b, h.seen), h.through), h.expires)
	b = appendBool(b, h.verdict.Withdrawn)
	for _, p := range h.verdict.Proofs {
		b = appendBool(appendTime(append(b, p.Action[:]...), p.Through), p.Presumed)
	}
	return state.Row{Partition: t, Slot: string(slotHead), Value: b}
}

func appendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// decodeHead returns nil for a damaged row.
func decodeHead(t state.Partition, value []byte) *head {
	if len(value) < headSize || len(value) > headSize && (len(value)-headSize-1)%proofSize != 0 {
		return nil
	}
	h := &head{
		event: [16]byte(value), content: [16]byte(value[16:]),
		seen: binary.BigEndian.Uint64(value[32:]), through: readTime(value[40:]), expires: readTime(value[48:]),
	}
	switch {
	case len(value) > headSize:
		h.verdict.Withdrawn = value[headSize] != 0
		for p := range slices.Chunk(value[headSize+1:], proofSize) {
			h.verdict.Proofs = append(h.verdict.Proofs, assemble.Proof{Action: [12]byte(p), Through: readTime(p[12:]), Presumed: p[20] != 0})
		}
	case !h.retired():
		h.verdict.Proofs = []assemble.Proof{{Action: t.ID, Through: h.through, Presumed: true}}
	}
	return h
}

// covers reports whether a's latest record is one of schema 1.0.0 to which nothing
// that has arrived since would add. The hash of its content cannot say so, as the
// same facts give another content now.
func (s *sweep) covers(a *action) bool {
	h := a.root.head
	if len(h.verdict.Proofs) == 0 || !h.verdict.Proofs[0].Presumed || a.last > h.through {
		return false
	}
	context := known(a.context)
	now := s.settings.Assemble.Action(a.Action, context)
	a.lost.mark(&now)
	if a.through > h.through {
		context = known(a.Context(contextAsOf{s, h.through}))
	}
	then := s.settings.Assemble.Action(a.Action, context)
	return bytes.Equal(then.AppendJSON(nil), now.AppendJSON(nil))
}

// known leaves out what that release did not read, and resent context would seem to add.
func known(context []*fact.Fact) (read []*fact.Fact) {
	for _, f := range context {
		part := *f
		part.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v fact.Value) bool { return v.Flags&fact.FlagInferred != 0 || v.Field == fact.UnknownAttribute })
		read = append(read, &part)
	}
	return read
}

// contextAsOf is the context that had arrived by a time.
type contextAsOf struct {
	*sweep
	through int64
}

func (c contextAsOf) arrived(facts []*fact.Fact) []*fact.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f *fact.Fact) bool { return f.Arrived > c.through })
}

// Placed implements assemble.ContextSource.
func (c contextAsOf) Placed(place fact.Key) []*fact.Fact { return c.arrived(c.sweep.Placed(place)) }

// Session implements assemble.ContextSource.
func (c contextAsOf) Session(execution fact.Key) *assemble.Session {
	t := c.fetch(partitionOf(execution))
	if t.isLong() && t.archive == nil {
		t.archive = c.readArchive(t)
	}
	facts := t.facts
	if t.archive != nil {
		facts = slices.Concat(t.archive.facts, facts)
	}
	session := &assemble.Session{}
	for _, f := range c.arrived(facts) {
		session.Add(f)
	}
	return session
}
