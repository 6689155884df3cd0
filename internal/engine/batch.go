package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// eventID is the bytes that an event's id spells.
type eventID [16]byte

func (id eventID) String() string { return "evt_" + hex.EncodeToString(id[:]) }

// parseID returns the bytes of an event's or an action's id, or zeros.
func parseID(text string) (id eventID) {
	_, digits, _ := strings.Cut(text, "_")
	b, _ := hex.DecodeString(digits) // the engine made it, or else it names nothing here
	copy(id[:], b)
	return id
}

// batch is the events of one commit. Its body is the earliest time (8) at which a
// ledger may have had any of them; then, for each, its JSON without id and
// parents, a newline, and the number and ids of the events that it replaces.
type batch struct {
	events      []record.Event
	body        []byte
	fixed       int // the length of body without the latest draft
	repeatSince int64
}

const batchHeader = 8

// reset empties the batch. It keeps its space, unless a rare pass made that huge.
func (b *batch) reset() {
	if cap(b.body) > maxBatchBytes/2*3 {
		b.body = nil
	}
	clear(b.events)
	*b = batch{events: b.events[:0], body: append(b.body[:0], make([]byte, batchHeader)...), fixed: batchHeader, repeatSince: never}
}

// draft returns the hash of an event's content. Only the latest draft can be added.
func (b *batch) draft(e *record.Event) [16]byte {
	b.body = e.AppendJSON(b.body[:b.fixed])
	return contentHash(b.body[b.fixed:])
}

func contentHash(text []byte) [16]byte {
	hash := sha256.Sum256(text)
	return [16]byte(hash[:])
}

// add fixes the drafted event, and returns its id.
func (b *batch) add(e *record.Event, content [16]byte, replaces []eventID, repeatSince int64) eventID {
	b.body = binary.AppendUvarint(append(b.body, '\n'), uint64(len(replaces)))
	for _, id := range replaces {
		b.body = append(b.body, id[:]...)
	}
	b.fixed, b.repeatSince = len(b.body), min(b.repeatSince, repeatSince)
	id := identify(e, content, replaces)
	b.events = append(b.events, *e)
	return id
}

// identify gives an event its parents, and an id that follows from them and
// from its content: whoever assembles the same history gets the same ids.
func identify(e *record.Event, content [16]byte, replaces []eventID) eventID {
	input := append(make([]byte, 0, 64), content[:]...)
	for i, id := range replaces {
		if input = append(input, id[:]...); i == 0 {
			e.Correlation.ParentEventID = id.String()
		} else {
			e.Correlation.Supersedes = append(e.Correlation.Supersedes, id.String())
		}
	}
	id := eventID(contentHash(input))
	e.EventID = id.String()
	return id
}

// pack returns nil if there are no events.
func (b *batch) pack(now int64) *state.Batch {
	if len(b.events) == 0 {
		return nil
	}
	b.body = b.body[:b.fixed]
	binary.BigEndian.PutUint64(b.body, uint64(min(b.repeatSince, now)))
	return &state.Batch{Events: len(b.events), Created: time.Unix(0, now), Body: b.body}
}

// unpack returns the events of a stored body, or nil if it is damaged. They are
// b's own if it is that batch, which saves decoding them.
func (b *batch) unpack(body []byte) *delivery.Batch {
	if len(body) <= batchHeader {
		return nil
	}
	if bytes.Equal(b.body, body) {
		own := &delivery.Batch{Events: b.events}
		if b.repeatSince != never {
			own.RepeatSince = time.Unix(0, b.repeatSince)
		}
		return own
	}
	stored := &delivery.Batch{RepeatSince: time.Unix(0, int64(binary.BigEndian.Uint64(body)))}
	for body = body[batchHeader:]; len(body) > 0; {
		text, rest, _ := bytes.Cut(body, []byte{'\n'})
		count, size := binary.Uvarint(rest)
		e, err := record.DecodeEvent(text)
		if size <= 0 || count > uint64(len(rest)-size)/16 || err != nil {
			return nil
		}
		body = rest[size:]
		replaces := make([]eventID, count)
		for i := range replaces {
			replaces[i], body = eventID(body), body[16:]
		}
		identify(&e, contentHash(text), replaces)
		stored.Events = append(stored.Events, e)
	}
	return stored
}
