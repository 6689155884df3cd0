package engine

import (
	"encoding/binary"
	"iter"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// A partition holds the rows of one decision, call or request id, or an
// execution's context. The first byte of a row's slot says what the row is.
// These layouts are part of the state's format.
const (
	// slotFacts, the time of arrival and a nonce: facts whose Home is this partition.
	slotFacts = 'f'
	// slotContext and the fact's hash: the time of arrival and a context fact.
	slotContext = 'c'
	// slotLink and a partition: a fact there names this partition's id too.
	slotLink = 'l'
	// slotNested and a partition: the backlinks of a span under this one.
	slotNested = 'n'
	// slotApproval and a fact's hash: its approval event has been made.
	slotApproval = 'a'
	// slotHead: the latest record of the action that has this partition's key.
	slotHead = 'h'
	// slotDamaged and a former slot: a row that could not be decoded.
	slotDamaged = 'x'
)

// partitionOf returns a key's partition. Partitions of context have no id, and that of
// placed context lies outside its execution.
func partitionOf(key fact.Key) state.Partition {
	execution, whole := key.Hashes()
	switch key.Field {
	case fact.ExecutionID:
		return state.Partition{Execution: state.Execution(execution[:])}
	case fact.EventID:
		return state.Partition{Execution: state.Execution(whole[16:])}
	default:
		return state.Partition{Execution: state.Execution(execution[:]), ID: [12]byte(whole[:])}
	}
}

func contextOf(t state.Partition) state.Partition { return state.Partition{Execution: t.Execution} }

// mailsCall reports whether the way from f's call id back to its decision is kept
// in a backlink partition. Only spans that name no decision look there, so that decisions
// which merely repeat a call id are not loaded together.
func mailsCall(f *fact.Fact) bool {
	return f.Decision != "" && f.Call != "" && f.Marks&fact.MarkTraceAsExecution == 0
}

// linked yields the partitions of the ids that f names besides its home, in which it leaves a link.
func linked(f *fact.Fact) iter.Seq[state.Partition] {
	return func(yield func(state.Partition) bool) {
		if f.Decision != "" && f.Call != "" && !mailsCall(f) && !yield(partitionOf(f.Key(fact.CallID))) {
			return
		}
		if (f.Decision != "" || f.Call != "") && f.Request != "" && !yield(partitionOf(f.Key(fact.RequestID))) {
			return
		}
		if key, ok := f.Rendezvous(); ok && !yield(partitionOf(key)) {
			return
		}
		f.MeetingKeys(func(key fact.Key) bool { return yield(partitionOf(key)) })
	}
}

// backlinksOf returns the partition for links that are read only from one side: from
// a call to the decisions that name it, from one without execution_id to the same
// call in other executions, and from a span to the facts under it. Nearly every call leaves such a link and few are
// followed. Kept apart, they leave the key's own execution empty, which a store
// can tell without reading.
func backlinksOf(key fact.Key) state.Partition {
	_, whole := key.Hashes()
	return state.Partition{Execution: state.Execution(whole[16:]), ID: [12]byte(whole[:])}
}

// appendBacklinks appends the rows that f, which is kept in home, leaves in backlink partitions.
func appendBacklinks(rows []state.Row, f *fact.Fact, home state.Partition) []state.Row {
	if mailsCall(f) {
		rows = append(rows, state.Row{Partition: backlinksOf(f.Key(fact.CallID)), Slot: linkSlot(slotLink, home)})
	}
	if key, ok := f.TraceCall(); ok {
		rows = append(rows, state.Row{Partition: backlinksOf(key), Slot: linkSlot(slotLink, home)})
	}
	switch key, ok := f.Above(); {
	case ok && f.IsPlaced():
		rows = append(rows, state.Row{Partition: backlinksOf(key), Slot: linkSlot(slotNested, backlinksOf(f.Home()))})
	case ok:
		rows = append(rows, state.Row{Partition: backlinksOf(key), Slot: linkSlot(slotLink, home)})
	}
	return rows
}

const linkSlotSize = 1 + len(state.Execution{}) + len(state.Partition{}.ID)

func linkSlot(kind byte, to state.Partition) string {
	var slot [linkSlotSize]byte
	return string(append(append(append(slot[:0], kind), to.Execution[:]...), to.ID[:]...))
}

func linkTarget(slot string) (to state.Partition) {
	copy(to.ID[:], slot[1+copy(to.Execution[:], slot[1:]):])
	return to
}

func appendTime(b []byte, nanos int64) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(nanos))
}

func readTime(b []byte) int64 {
	return int64(binary.BigEndian.Uint64(b))
}

// partition is the rows of one state.Partition, decoded.
type partition struct {
	id    state.Partition
	rows  []state.Row
	facts []*fact.Fact
	links []state.Partition // both ways
	head  *head
	// contextSum is a checksum of the context rows.
	contextSum  uint64
	contextLast int64 // their latest arrival
	session     *assemble.Session
	archive     *partition // of a long session, if contextAsOf has read it
	// damaged are the rows that decode could not read, and lost those that are set aside.
	damaged []state.Row
	lost    loss

	expiring bool // a timer of QueueExpire woke it
	visited  bool // its group has been dealt with in this sweep
	isRoot   bool // an action has its key
}

func (t *partition) decode(rows []state.Row) {
	if t.rows = rows; len(rows) > 1 {
		t.facts = make([]*fact.Fact, 0, len(rows)+1)
	}
	for _, row := range rows {
		ok := true
		switch kind, slot, value := row.Slot[0], row.Slot, row.Value; {
		case kind == slotFacts && len(slot) > 8:
			ok = t.decodeFacts(value, readTime([]byte(slot[1:9])))
		case kind == slotContext && len(slot) > 8 && len(value) > 8:
			t.contextLast = max(t.contextLast, readTime(value))
			t.contextSum += binary.BigEndian.Uint64([]byte(slot[1:9]))
			ok = t.decodeFacts(value[8:], readTime(value))
		case kind == slotLink && len(slot) == linkSlotSize:
			t.links = append(t.links, linkTarget(slot))
		case kind == slotHead:
			t.head = decodeHead(t.id, value)
			ok = t.head != nil
		case kind == slotDamaged:
			t.lost.add(lossOf(slot[1:]))
		default:
			ok = kind == slotApproval || kind == slotNested
		}
		if !ok {
			t.damaged = append(t.damaged, row)
		}
	}
}

func (t *partition) decodeFacts(stored []byte, arrived int64) (ok bool) {
	facts, err := fact.Decode(stored)
	if err != nil || len(facts) == 0 {
		return false
	}
	for i := range facts {
		f := &facts[i]
		f.Arrived = arrived
		t.facts = append(t.facts, f)
		for other := range linked(f) {
			t.links = append(t.links, other)
		}
		if key, ok := f.TraceCall(); ok {
			t.links = append(t.links, partitionOf(key))
		}
		if mailsCall(f) {
			t.links = append(t.links, partitionOf(f.Key(fact.CallID)))
		} else if f.Call != "" {
			t.links = append(t.links, backlinksOf(f.Key(fact.CallID)))
		}
	}
	return true
}
