package fact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/spanseal/spanseal/record"
)

// Key is one id within its organization and execution.
type Key struct {
	Organization string
	Execution    string
	// Field is DecisionID, CallID or RequestID, ExecutionID for the context, or
	// EventID for the placed context of one span.
	Field Field
	ID    string
}

// Key returns the key of one of f's ids. Its ID is empty if f has none.
func (f *Fact) Key(field Field) Key {
	key := Key{Organization: f.Organization, Execution: f.Execution, Field: field}
	switch field {
	case DecisionID:
		key.ID = f.Decision
	case CallID:
		key.ID = f.Call
	case RequestID:
		key.ID = f.Request
	default:
	}
	return key
}

// Home returns the key of the first of decision, call and request that f
// names. For context it is the key of its place, or else of its execution.
func (f *Fact) Home() Key {
	for _, field := range [...]Field{DecisionID, CallID, RequestID} {
		if key := f.Key(field); key.ID != "" {
			return key
		}
	}
	if f.IsPlaced() {
		return f.Place(f.SpanID)
	}
	return f.Key(ExecutionID)
}

// Place returns the key of the placed context of a span in f's execution.
func (f *Fact) Place(span [8]byte) Key {
	return Key{Organization: f.Organization, Execution: f.Execution, Field: EventID, ID: string(span[:])}
}

// Above returns the place at which to look for context that speaks for f. That
// context names the next place in turn.
func (f *Fact) Above() (Key, bool) {
	span := f.ParentID
	if f.Marks&MarkQuoted != 0 {
		span = f.SpanID
	}
	if f.Marks&(MarkNested|MarkEnclosing) == 0 || span == [8]byte{} {
		return Key{}, false
	}
	return f.Place(span), true
}

// TraceCall returns the key that f's call has on spans of the same trace that
// lack execution_id, as a framework's own spans do. Both are one call.
func (f *Fact) TraceCall() (Key, bool) {
	if f.Call == "" || f.Marks&MarkTraceAsExecution != 0 || f.TraceID == [16]byte{} {
		return Key{}, false
	}
	key := f.traceKey(CallID, f.Call)
	return key, key.Execution != f.Execution
}

// TraceDecision is TraceCall for the decision of a fact with MarkTraceDecision.
func (f *Fact) TraceDecision() (Key, bool) {
	if f.Decision == "" || f.Marks&(MarkTraceDecision|MarkTraceAsExecution) != MarkTraceDecision || f.TraceID == [16]byte{} {
		return Key{}, false
	}
	key := f.traceKey(DecisionID, f.Decision)
	return key, key.Execution != f.Execution
}

// MeetingKeys yields the keys under which f meets facts that may belong with it
// though they have none of its ids.
func (f *Fact) MeetingKeys(yield func(Key) bool) {
	if key, ok := f.TraceDecision(); ok && !yield(key) {
		return
	}
	meet := func(mark Mark, span [8]byte) bool {
		if f.Marks&mark == 0 || span == [8]byte{} {
			return true
		}
		key := f.traceKey(CallID, hex.EncodeToString(span[:]))
		return key == f.Home() || yield(key)
	}
	_ = meet(MarkOuter, f.SpanID) && meet(MarkInner, f.ParentID)
}

// SpanKey returns the key that f's call would have if it had no id. It is among
// the MeetingKeys of a fact with MarkOuter.
func (f *Fact) SpanKey() Key { return f.traceKey(CallID, hex.EncodeToString(f.SpanID[:])) }

// Rendezvous returns the key under which f meets facts of other traces. They
// need to be read together only if one of them has MarkWaits.
func (f *Fact) Rendezvous() (Key, bool) {
	if f.Marks&MarkNested == 0 {
		return Key{}, false
	}
	token := f.Get(Rendezvous)
	return Key{Organization: f.Organization, Execution: Separator + token, Field: CallID, ID: token}, token != ""
}

func (f *Fact) traceKey(field Field, id string) Key {
	return Key{Organization: f.Organization, Execution: hex.EncodeToString(f.TraceID[:]), Field: field, ID: id}
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Organization, other.Organization), strings.Compare(k.Execution, other.Execution),
		cmp.Compare(k.Field, other.Field), strings.Compare(k.ID, other.ID))
}

// Hashes returns a hash of the key's execution and one of the whole key.
func (k Key) Hashes() (execution, whole [sha256.Size]byte) {
	return record.HashID(k.Organization, k.Execution, record.IDKind(k.Field), k.ID)
}

// ActionID returns the id that all records of the action with this key share.
func (k Key) ActionID() string {
	return record.ActionID(k.Organization, k.Execution, record.IDKind(k.Field), k.ID)
}
