package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// In format 1, an id had many rows. The first byte of a slot said what each was.
// Those that are not named here were links, which follow from the facts.
const (
	oldFacts    = 'f' // then the time of arrival (8)
	oldContext  = 'c' // the value is the time of arrival (8) and a fact
	oldApproval = 'a' // then the hash of an answer that has had its event
	oldHead     = 'h' // the value is event (16), content (16), seen (8), through (8) and expiry (8)

	oldHeadLen = 56
)

// Upgrade returns the state.Upgrade for an engine with these settings.
func Upgrade(settings Settings) state.Upgrade {
	return func(ctx context.Context, old state.OldState, shards int, write func(*state.Changes) error) error {
		u := &upgrader{
			worker: worker{Engine: &Engine{settings: settings, shards: shards}, entries: make(entries, shards), now: settings.Now().UnixNano()},
			write:  write, waiting: map[state.OldID]bool{}, lasting: map[state.Key]int64{},
		}
		err := old.Waiting(ctx, func(id state.OldID) error { u.waiting[id] = true; return nil })
		if err == nil {
			err = old.Batches(ctx, func(batch state.Batch) error {
				u.hasBatch = true
				return write(&state.Changes{Batch: &batch})
			})
		}
		if err == nil {
			err = old.Rows(ctx, u.noteLasting)
		}
		if err == nil {
			err = old.Rows(ctx, u.add)
		}
		if err != nil {
			return err
		}
		u.convert()
		return u.flush()
	}
}

type upgrader struct {
	worker
	write   func(*state.Changes) error
	waiting map[state.OldID]bool
	// lasting has the sessions with an action that stays longer than is usual, and until when.
	lasting  map[state.Key]int64
	hasBatch bool

	// The id in hand.
	id       state.OldID
	row      row
	incoming []*fact.Fact
}

// expiryOf returns until when a row is needed, if this is the head of its latest record.
func (u *upgrader) expiryOf(slot, value []byte) int64 {
	if string(slot) != string(oldHead) || len(value) != oldHeadLen || [16]byte(value[16:]) == [16]byte{} {
		return 0
	}
	left := time.Duration(int64(binary.BigEndian.Uint64(value[48:])) - u.now)
	return max(expiry(u.now, max(left, u.settings.LateWindow)), u.waitingExpiry(u.now))
}

func (u *upgrader) noteLasting(id state.OldID, slot, value []byte) error {
	session := makeKey(id[0], id[1:16], kindSession)
	if expires := u.expiryOf(slot, value); expires > max(u.lasting[session], u.waitingExpiry(u.now)) {
		u.lasting[session] = expires
	}
	return nil
}

func (u *upgrader) add(id state.OldID, slot, value []byte) error {
	if id != u.id {
		if u.convert(); len(u.values) > maxBatchBytes {
			if err := u.flush(); err != nil {
				return err
			}
		}
		u.id = id
	}
	number := func(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }
	switch r := &u.row; {
	case len(slot) > 8 && slot[0] == oldFacts:
		u.addFacts(value, number(slot[1:]))
	case len(slot) > 8 && slot[0] == oldContext && len(value) > 8:
		u.addFacts(value[8:], number(value))
	case len(slot) > 8 && slot[0] == oldApproval:
		r.approvals = append(r.approvals, uint64(number(slot[1:])))
	case string(slot) == string(oldHead) && len(value) == oldHeadLen:
		r.head = &head{event: eventID(value), content: [16]byte(value[16:]), through: number(value[40:])}
		if r.head.content != [16]byte{} {
			// It may have been a violation, which later spans must not talk away.
			r.head.verdict.Proofs = []assemble.Proof{{Action: [12]byte(id[16:]), Through: r.head.through, Presumed: true}}
			r.expires = u.expiryOf(slot, value)
		}
	}
	return nil
}

func (u *upgrader) addFacts(value []byte, arrived int64) {
	facts, err := fact.Decode(value)
	if err != nil {
		u.row.lost++
	}
	for i := range facts {
		facts[i].Arrived, u.incoming = arrived, append(u.incoming, &facts[i])
	}
	if len(u.incoming) > maxRowFacts {
		u.row.absorb(u.incoming)
		u.incoming = nil
	}
}

// convert makes the row of the id in hand.
func (u *upgrader) convert() {
	r := &u.row
	defer func() { u.row, u.incoming = row{}, nil }()
	if r.absorb(u.incoming); len(r.facts) > 0 {
		r.key = u.keys.of(r.facts[0].Home())
	} else if r.key = makeKey(u.id[0], u.id[16:], kindAction); r.lost == 0 {
		return
	}
	if kindOf(r.key) != kindAction {
		r.head = nil
	}
	// Context lasts as long as its actions. Part of an action gets its record's
	// expiry from a look: left behind, it would be sealed alone.
	part := kindOf(r.key) == kindAction && r.expires == 0
	if kindOf(r.key) != kindAction {
		r.expires = max(u.lasting[u.keys.of(r.facts[0].Key(fact.ExecutionID))], u.waitingExpiry(u.now))
	}
	if !u.hasBatch {
		u.expectRecords(r)
	}
	if u.waiting[u.id] || r.lost > 0 || part {
		r.expires = max(r.expires, u.waitingExpiry(u.now))
		*u.entries.of(r.key) = appendWakeItem(*u.entries.of(r.key), wake{r.key, u.now, true})
	}
	var names []name
	for _, f := range r.facts {
		names = u.keys.appendNames(names, f)
	}
	slices.SortStableFunc(names, func(a, b name) int { return compareKeys(a.key, b.key) })
	for _, n := range slices.Compact(names) {
		if u.links = append(u.links, state.Link{Key: n.key, To: r.key, Expires: r.expires}); n.meets {
			// The engine makes the row, unless the old state has one.
			*u.entries.of(n.key) = appendLinkItem(*u.entries.of(n.key), n, r.key, r.expires)
		}
	}
	r.linkedUntil = r.expires
	u.put(r.key, &r.stored, false)
}

// expectRecords has the engine check that the ledger holds a row's records. Format 1
// had one batch at a time and left no mark of its delivery, so an empty outbox may have lost it.
func (u *upgrader) expectRecords(r *row) {
	entry := u.entries.of(r.key)
	if r.head != nil {
		*entry = appendExpectItem(*entry, r.key, aliases{r.head.event.String()})
	}
	for _, ids := range u.sealedApprovals(r) {
		*entry = appendExpectItem(*entry, r.key, ids)
	}
}

func (u *upgrader) flush() error {
	changes := &state.Changes{Rows: u.rows, Links: u.links, Entries: u.entries.take(time.Unix(0, u.now))}
	u.rows, u.values, u.links = nil, nil, nil
	return u.write(changes)
}

// coversOld reports whether a's latest record is one of schema 1.0.0 to which nothing
// that has arrived since would add. The hash of its content cannot say so, as the
// same facts give another content now.
func (p *pass) coversOld(a *action) bool {
	h := a.root.head
	if len(h.verdict.Proofs) == 0 || !h.verdict.Proofs[0].Presumed || a.last > h.through {
		return false
	}
	context := known(a.context)
	now := p.settings.Assemble.Action(a.Action, context)
	if a.mark(&now); a.through > h.through {
		context = known(a.Context(contextAsOf{p, h.through}))
	}
	then := p.settings.Assemble.Action(a.Action, context)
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
	pass    *pass
	through int64
}

func (c contextAsOf) arrived(facts []*fact.Fact) []*fact.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f *fact.Fact) bool { return f.Arrived > c.through })
}

// Placed implements assemble.ContextSource.
func (c contextAsOf) Placed(place fact.Key) []*fact.Fact { return c.arrived(c.pass.Placed(place)) }

// Session implements assemble.ContextSource.
func (c contextAsOf) Session(execution fact.Key) *assemble.Session {
	if s := c.pass.consult(c.pass.keys.of(execution)).session; s != nil {
		return &newSession(c.arrived(s.facts), false).Session
	}
	return nil
}
