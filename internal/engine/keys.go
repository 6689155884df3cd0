package engine

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// A state.Key is the shard of an execution, 14 bytes of a hash, and a kind.
// The kinds and what is under them are part of the state's format.
const (
	// kindAction is a decision, call or request id. Its row has the facts whose
	// Home that is, and its links are the other rows with a fact that names it.
	kindAction = iota
	// kindSession is an execution. Its row has its context, and its links are its actions.
	kindSession
	// kindPlace is a framework's span. Its row has its context, and its links are
	// the actions and places right under it.
	kindPlace
	// kindPlaces is an execution. Its links are its places.
	kindPlaces
	// kindPage is some of the older context of a long session.
	kindPage
	// kindTimer is a row of wake items.
	kindTimer
)

func kindOf(key state.Key) byte { return key[len(key)-1] }

func withKind(key state.Key, kind byte) state.Key {
	key[len(key)-1] = kind
	return key
}

func makeKey(shard byte, hash []byte, kind byte) (key state.Key) {
	key[0] = shard % state.MaxShards
	copy(key[1:], hash)
	return withKind(key, kind)
}

func pageKey(session state.Key, page int) state.Key {
	hash := sha256.Sum256(binary.AppendUvarint(session[:], uint64(page)))
	return makeKey(session[0], hash[:], kindPage)
}

// keyer makes keys. It remembers the session of the last id, as that is asked for next.
type keyer struct {
	execution fact.Key
	session   state.Key
}

func (k *keyer) of(key fact.Key) state.Key {
	if key == k.execution {
		return k.session
	}
	execution, whole := key.Hashes()
	k.execution = fact.Key{Organization: key.Organization, Execution: key.Execution, Field: fact.ExecutionID}
	k.session = makeKey(execution[0], execution[1:], kindSession)
	switch key.Field {
	case fact.ExecutionID:
		return k.session
	case fact.EventID:
		return makeKey(execution[0], whole[:], kindPlace)
	default:
		return makeKey(execution[0], whole[:], kindAction)
	}
}

// name is a key under which a row is linked.
type name struct {
	key state.Key
	// meets says that rows which name the key belong together even if it has no
	// fact of its own. It then gets an empty row, as links are read only for rows
	// that exist. Without it, decisions that merely repeat an id stay apart.
	meets bool
}

// appendNames appends the keys under which f's row must be linked.
func (k *keyer) appendNames(names []name, f *fact.Fact) []name {
	if f.IsContext() && !f.IsPlaced() {
		return names
	}
	if session := k.of(f.Key(fact.ExecutionID)); !f.IsPlaced() {
		names = append(names, name{key: session})
	} else {
		names = append(names, name{key: withKind(session, kindPlaces)})
	}
	if key, ok := f.Above(); ok {
		names = append(names, name{key: k.of(key)})
	}
	if f.Decision != "" && f.Call != "" {
		names = append(names, name{k.of(f.Key(fact.CallID)), f.Marks&fact.MarkTraceAsExecution != 0})
	}
	if (f.Decision != "" || f.Call != "") && f.Request != "" {
		names = append(names, name{k.of(f.Key(fact.RequestID)), f.Decision == ""})
	}
	if key, ok := f.TraceCall(); ok {
		names = append(names, name{key: k.of(key)})
	}
	if key, ok := f.Rendezvous(); ok {
		names = append(names, name{k.of(key), f.Marks&fact.MarkWaits != 0})
	}
	f.MeetingKeys(func(key fact.Key) bool {
		names = append(names, name{k.of(key), true})
		return true
	})
	return names
}
