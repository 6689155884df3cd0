package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// pendingBatch is the events of one sweep. Its body is the earliest time at which a
// ledger may have had any of them; then, for each, its JSON without id and
// parents, a newline, and the number and ids of the events that it replaces.
type pendingBatch struct {
	events      []record.Event
	body        []byte
	fixed       int // the length of body without the latest draft
	repeatSince int64
}

const batchHeader = 8

// reset empties the batch. It keeps its space, unless a rare sweep made that huge.
func (p *pendingBatch) reset() {
	if cap(p.body) > 16<<20 {
		p.body = nil
	}
	clear(p.events)
	*p = pendingBatch{
		events: p.events[:0], body: append(p.body[:0], make([]byte, batchHeader)...),
		fixed: batchHeader, repeatSince: math.MaxInt64,
	}
}

// draft returns the hash of an event's content. Only the latest draft can be added.
func (p *pendingBatch) draft(e *record.Event) [16]byte {
	p.body = e.AppendJSON(p.body[:p.fixed])
	hash := sha256.Sum256(p.body[p.fixed:])
	return [16]byte(hash[:])
}

// add fixes the drafted event, and returns its id.
func (p *pendingBatch) add(e *record.Event, content [16]byte, replaces [][16]byte, repeatSince int64) [16]byte {
	p.body = binary.AppendUvarint(append(p.body, '\n'), uint64(len(replaces)))
	for _, id := range replaces {
		p.body = append(p.body, id[:]...)
	}
	p.fixed, p.repeatSince = len(p.body), min(p.repeatSince, repeatSince)
	id := identify(e, content, replaces)
	p.events = append(p.events, *e)
	return id
}

// identify gives an event its parents, and an id that follows from them and
// from its content: whoever assembles the same history gets the same ids.
func identify(e *record.Event, content [16]byte, replaces [][16]byte) [16]byte {
	input := append(make([]byte, 0, 64), content[:]...)
	for i, id := range replaces {
		if input = append(input, id[:]...); i == 0 {
			e.Correlation.ParentEventID = eventID(id)
		} else {
			e.Correlation.Supersedes = append(e.Correlation.Supersedes, eventID(id))
		}
	}
	hash := sha256.Sum256(input)
	e.EventID = eventID([16]byte(hash[:]))
	return [16]byte(hash[:])
}

func eventID(id [16]byte) string { return "evt_" + hex.EncodeToString(id[:]) }

func (p *pendingBatch) pack(now time.Time) state.Batch {
	p.body = p.body[:p.fixed]
	appendTime(p.body[:0], min(p.repeatSince, now.UnixNano()))
	return state.Batch{Events: len(p.events), Created: now, Body: p.body}
}

// batch returns the events of a stored batch: p's own if it is that batch,
// which saves decoding them.
func (p *pendingBatch) batch(stored state.Batch) (*delivery.Batch, error) {
	if len(stored.Body) == 0 || !bytes.Equal(p.body, stored.Body) {
		return unpack(stored.Body)
	}
	batch := &delivery.Batch{Events: p.events}
	if p.repeatSince != math.MaxInt64 {
		batch.RepeatSince = time.Unix(0, p.repeatSince)
	}
	return batch, nil
}

var errCutShort = errors.New("a batch is cut short")

func unpack(body []byte) (*delivery.Batch, error) {
	if len(body) < batchHeader {
		return nil, errCutShort
	}
	batch := &delivery.Batch{RepeatSince: time.Unix(0, readTime(body))}
	for body = body[batchHeader:]; len(body) > 0; {
		text, rest, _ := bytes.Cut(body, []byte{'\n'})
		count, size := binary.Uvarint(rest)
		if size <= 0 || count > uint64(len(rest)-size)/16 {
			return nil, errCutShort
		}
		body = rest[size:]
		replaces := make([][16]byte, count)
		for i := range replaces {
			replaces[i], body = [16]byte(body), body[16:]
		}
		var e record.Event
		if err := json.Unmarshal(text, &e); err != nil {
			return nil, err
		}
		hash := sha256.Sum256(text)
		identify(&e, [16]byte(hash[:]), replaces)
		batch.Events = append(batch.Events, e)
	}
	return batch, nil
}
