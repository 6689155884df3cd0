package engine

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// A row keeps so many facts that report a call, of so many bytes, and as many
// others. Thus a flood of calls does not push out the decision on them.
const (
	maxRowFacts = 4096
	maxRowBytes = 6 << 20
	// maxUnread facts are sure to fit.
	maxUnread = 16
)

// row is all that is known under one key, for the time of one pass.
type row struct {
	key state.Key
	stored

	open *open
	// incoming is the context that has come for a session since it was saved.
	incoming []*fact.Fact
	names    []state.Key
	links    []state.Key
	session  *session

	foreign bool // another replica holds its shard
	exists  bool
	resting bool // it has not been read, as its group was looked at a moment ago
	damaged bool // that was found in this pass
	// changed says that its content is not that in the store, and purge that the latter must be destroyed.
	changed, purge bool
	overflowedNow  bool
	// outlastsNow says that outlasts was set in this pass.
	outlastsNow bool
	// cleared is its execution, if it has lost facts to an erasure of those from before clearedBefore.
	cleared       fact.Key
	clearedBefore int64

	visited, looked, updated, saving, isRoot bool
}

// stored is the part of a row that is in the store.
type stored struct {
	facts []*fact.Fact
	// unread takes the place of facts in a new row that is only being spilled.
	unread []storedFact
	head   *head
	// approvals are hashes of the answers that have had their event.
	approvals []uint64
	// replaced are the heads of other rows that a record of this row's action has replaced.
	replaced []eventID
	// erased are hashes of facts that must not come back.
	erased []uint64
	// expires is the row's Expires, and linkedUntil the earliest of its links'.
	expires, linkedUntil int64
	// lost counts what was damaged, and aside is what is left of that.
	lost         int64
	aside        []byte
	lossRecorded bool
	// overflowed says that facts were left out, and alone that the row's group was too large to be assembled.
	overflowed, alone bool
	// pages is how many pages a session has. It has forgotten context from before forgotten.
	pages     int
	forgotten int64
	// outlasts says that a session may expire after all of its actions.
	outlasts bool
}

// head is what the engine remembers of an action's latest record.
type head struct {
	event   eventID
	content [16]byte // the hash of the event without its id and parents
	seen    uint64   // a checksum of the facts that it was made from
	through int64    // the latest arrival among them
	verdict assemble.Verdict
	// gist is a checksum of its type and findings, and repeats how many records before it had the same.
	gist    uint64
	repeats int
	sealed  int64
}

func (s *stored) append(b []byte, sources *sourceWriter) []byte {
	start := len(b)
	b = appendBools(b, s.head != nil, s.lossRecorded, s.overflowed, s.alone, s.outlasts)
	b = appendInts(b, s.expires, s.linkedUntil, s.lost, int64(s.pages), s.forgotten)
	if h := s.head; h != nil {
		b = append(append(b, h.event[:]...), h.content[:]...)
		b = appendInts(b, int64(h.seen), h.through, int64(h.gist), int64(h.repeats), h.sealed)
		b = appendInts(appendBools(b, h.verdict.Withdrawn), len(h.verdict.Proofs))
		for _, p := range h.verdict.Proofs {
			b = appendBools(appendInts(append(b, p.Action[:]...), p.Through), p.Presumed)
		}
	}
	b = appendInts(appendList(appendList(b, s.approvals), s.erased), len(s.replaced))
	for _, id := range s.replaced {
		b = append(b, id[:]...)
	}
	b = appendInts(append(appendInts(b, len(s.aside)), s.aside...), len(s.facts)+len(s.unread))
	sources.reset()
	for _, f := range s.facts {
		b = sources.appendFact(appendInts(b, f.Arrived), f)
	}
	for _, f := range s.unread {
		b = sources.appendStored(appendInts(b, f.arrived), f)
	}
	return appendChecksum(b, start)
}

// decodeStored reports whether the value is sound.
func decodeStored(value []byte) (s stored, sound bool) {
	d := checked(value)
	var hasHead bool
	d.bools(&hasHead, &s.lossRecorded, &s.overflowed, &s.alone, &s.outlasts)
	s.expires, s.linkedUntil, s.lost, s.pages, s.forgotten = d.int(), d.int(), d.int(), int(d.int()), d.int()
	if hasHead {
		h := &head{event: eventID(d.key()), content: d.key(), seen: uint64(d.int()), through: d.int(), gist: uint64(d.int()), repeats: int(d.int()), sealed: d.int()}
		d.bools(&h.verdict.Withdrawn)
		for range d.count() {
			var p assemble.Proof
			copy(p.Action[:], d.take(len(p.Action)))
			p.Through = d.int()
			d.bools(&p.Presumed)
			h.verdict.Proofs = append(h.verdict.Proofs, p)
		}
		s.head = h
	}
	s.approvals, s.erased = d.list(), d.list()
	for range d.count() {
		s.replaced = append(s.replaced, eventID(d.key()))
	}
	s.aside = d.take(d.count())
	var sources []*fact.Source
	facts := make([]storedFact, d.count())
	for i := range facts {
		facts[i] = d.fact(&sources, d.int())
	}
	if d.failed {
		return stored{}, false
	}
	var damaged int64
	s.facts, damaged = appendDecoded(nil, facts)
	return s, damaged == 0
}

// fill sets a row to its stored value and what has come since.
func (p *pass) fill(r *row, value []byte) {
	r.linkedUntil = never
	if r.exists = len(value) > 0; r.exists {
		var sound bool
		if r.stored, sound = decodeStored(value); !sound {
			longest := p.settings.MaxWait + maxBackoff + p.settings.UnresolvedWindow
			r.stored = stored{lost: 1, aside: value, linkedUntil: never, expires: expiry(p.now, 2*longest)}
			r.damaged, r.changed = true, true
		} else if kindOf(r.key) == kindAction {
			r.facts = fact.Distinct(r.facts) // a spill does not see to that
		}
	}
	o := r.open
	if o == nil {
		return
	}
	if p.reach == reachOwn && !r.exists && kindOf(r.key) == kindAction && len(o.facts) <= maxUnread && len(o.erasures) == 0 {
		r.unread, r.exists, r.changed, r.linkedUntil = o.facts, true, true, o.linkedUntil
		return
	}
	incoming, damaged := appendDecoded(nil, o.facts)
	if len(r.erased) > 0 {
		incoming = without(incoming, r.erased)
	}
	r.changed, r.damaged = r.changed || damaged > 0 || o.needed && !r.exists, r.damaged || damaged > 0
	r.lost += damaged
	if kindOf(r.key) == kindSession {
		r.incoming = fact.Distinct(incoming)
	} else if len(incoming) > 0 {
		r.absorb(incoming)
	}
	if r.changed {
		r.exists, r.linkedUntil = true, min(r.linkedUntil, o.linkedUntil)
	}
	for _, x := range o.erasures {
		r.erase(x)
	}
}

// absorb adds the facts that are new, as far as there is room.
func (r *row) absorb(incoming []*fact.Fact) {
	had := len(r.facts)
	if had > 0 {
		incoming = append(r.facts, incoming...)
	}
	if r.facts = fact.Distinct(incoming); len(r.facts) > maxRowFacts || sizeOf(r.facts) > maxRowBytes {
		slices.SortStableFunc(r.facts, func(a, b *fact.Fact) int { return cmp.Compare(a.Arrived, b.Arrived) })
		var count, size [2]int
		r.facts = fact.Distinct(slices.DeleteFunc(r.facts, func(f *fact.Fact) bool {
			class := min(int(f.Report), 1)
			count[class], size[class] = count[class]+1, size[class]+f.Size()
			full := count[class] > maxRowFacts || size[class] > maxRowBytes
			if full && !r.overflowed {
				r.overflowed, r.overflowedNow = true, true
			}
			return full
		}))
	}
	r.changed = r.changed || len(r.facts) != had || r.overflowedNow
}

func sizeOf(facts []*fact.Fact) (size int) {
	for _, f := range facts {
		size += f.Size()
	}
	return size
}

// identity is the same for all copies of a fact.
func identity(f *fact.Fact) uint64 {
	var space [512]byte
	return xxhash.Sum64(f.AppendIdentity(space[:0]))
}

// without returns the facts whose identity is not in a sorted list.
func without(facts []*fact.Fact, identities []uint64) []*fact.Fact {
	return slices.DeleteFunc(facts, func(f *fact.Fact) bool {
		_, found := slices.BinarySearch(identities, identity(f))
		return found
	})
}
