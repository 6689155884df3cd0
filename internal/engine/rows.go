package engine

import (
	"encoding/binary"
	"iter"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// A thread holds the rows of one decision, call or request id, or an
// execution's context. The first byte of a row's slot says what the row is.
// These layouts are part of the state's format.
const (
	// slotFacts, the time of arrival and a nonce: facts whose Home is this thread.
	slotFacts = 'f'
	// slotContext and the fact's hash: the time of arrival and a context fact.
	slotContext = 'c'
	// slotLink and a thread: a fact there names this thread's id too.
	slotLink = 'l'
	// slotNested and a thread: the mailbox of a span under this mailbox's span.
	slotNested = 'n'
	// slotApproval and a fact's hash: its approval event has been made.
	slotApproval = 'a'
	// slotHead: the latest record of the action that has this thread's key.
	slotHead = 'h'
	// slotDamaged and a former slot: a row that could not be decoded.
	slotDamaged = 'x'
)

// threadOf returns a key's thread. Threads of context have no id, and that of
// placed context lies outside its execution.
func threadOf(key fact.Key) state.Thread {
	execution, whole := key.Hashes()
	switch key.Field {
	case fact.ExecutionID:
		return state.Thread{Execution: state.Execution(execution[:])}
	case fact.EventID:
		return state.Thread{Execution: state.Execution(whole[16:])}
	default:
		return state.Thread{Execution: state.Execution(execution[:]), ID: [12]byte(whole[:])}
	}
}

func contextOf(t state.Thread) state.Thread { return state.Thread{Execution: t.Execution} }

// mailsCall reports whether the way from f's call id back to its decision is kept
// in a mailbox. Only spans that name no decision look there, so that decisions
// which merely repeat a call id are not loaded together.
func mailsCall(f *fact.Fact) bool {
	return f.Decision != "" && f.Call != "" && f.Marks&fact.MarkTraceAsExecution == 0
}

// linked yields the threads of the ids that f names besides its home, in which it leaves a link.
func linked(f *fact.Fact) iter.Seq[state.Thread] {
	return func(yield func(state.Thread) bool) {
		if f.Decision != "" && f.Call != "" && !mailsCall(f) && !yield(threadOf(f.Key(fact.CallID))) {
			return
		}
		if (f.Decision != "" || f.Call != "") && f.Request != "" && !yield(threadOf(f.Key(fact.RequestID))) {
			return
		}
		f.MeetingKeys(func(key fact.Key) bool { return yield(threadOf(key)) })
	}
}

// mailboxOf returns the thread for links that are read only from one side: from
// a call to the decisions that name it, from one without execution_id to the same
// call in other executions, and from a span to the facts under it. Nearly every call leaves such a link and few are
// followed. Kept apart, they leave the key's own execution empty, which a store
// can tell without reading.
func mailboxOf(key fact.Key) state.Thread {
	_, whole := key.Hashes()
	return state.Thread{Execution: state.Execution(whole[16:]), ID: [12]byte(whole[:])}
}

// appendMail appends the rows that f, which is kept in home, leaves in mailboxes.
func appendMail(rows []state.Row, f *fact.Fact, home state.Thread) []state.Row {
	if mailsCall(f) {
		rows = append(rows, state.Row{Thread: mailboxOf(f.Key(fact.CallID)), Slot: linkSlot(slotLink, home)})
	}
	if key, ok := f.TraceCall(); ok {
		rows = append(rows, state.Row{Thread: mailboxOf(key), Slot: linkSlot(slotLink, home)})
	}
	switch key, ok := f.Above(); {
	case ok && f.IsPlaced():
		rows = append(rows, state.Row{Thread: mailboxOf(key), Slot: linkSlot(slotNested, mailboxOf(f.Home()))})
	case ok:
		rows = append(rows, state.Row{Thread: mailboxOf(key), Slot: linkSlot(slotLink, home)})
	}
	return rows
}

const linkSlotSize = 1 + len(state.Execution{}) + len(state.Thread{}.ID)

func linkSlot(kind byte, to state.Thread) string {
	var slot [linkSlotSize]byte
	return string(append(append(append(slot[:0], kind), to.Execution[:]...), to.ID[:]...))
}

func linkTarget(slot string) (to state.Thread) {
	copy(to.ID[:], slot[1+copy(to.Execution[:], slot[1:]):])
	return to
}

func appendTime(b []byte, nanos int64) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(nanos))
}

func readTime(b []byte) int64 {
	return int64(binary.BigEndian.Uint64(b))
}

// thread is the rows of one state.Thread, decoded.
type thread struct {
	id    state.Thread
	rows  []state.Row
	facts []*fact.Fact
	links []state.Thread // both ways
	head  *head
	// contextSum is a checksum of the context rows.
	contextSum  uint64
	contextLast int64 // their latest arrival
	session     *assemble.Session
	archive     *thread // of a long session, if contextAsOf has read it
	// damaged are the rows that decode could not read, and lost those that are set aside.
	damaged []state.Row
	lost    loss

	expiring bool // an alarm of QueueExpire woke it
	visited  bool // its group has been dealt with in this sweep
	isRoot   bool // an action has its key
}

func (t *thread) decode(rows []state.Row) {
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

func (t *thread) decodeFacts(stored []byte, arrived int64) (ok bool) {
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
			t.links = append(t.links, threadOf(key))
		}
		if mailsCall(f) {
			t.links = append(t.links, threadOf(f.Key(fact.CallID)))
		} else if f.Call != "" {
			t.links = append(t.links, mailboxOf(f.Key(fact.CallID)))
		}
	}
	return true
}
