package engine

import (
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// A log entry, like a timer's row, is a list of items. Each is one of these
// bytes, the key of a row in the entry's shard, and more.
const (
	// itemFact: whether it is urgent or early, its names, and a fact for the row.
	itemFact = 'f'
	// itemLink: the row of another shard that names the key, whether it meets
	// there, and until when the link is needed, or 0 for the usual time.
	itemLink = 'l'
	// itemWake: when to look at the row, and whether there is news for it.
	itemWake = 'w'
	// itemErase: an erasure of some of the row's facts.
	itemErase = 'e'
	// itemRepair: the ledger may lack records of this shard. The key is not used.
	itemRepair = 'r'
	// itemExpect: the aliases of a record that the ledger must have.
	itemExpect = 'x'
)

func appendItem(b []byte, item byte, key state.Key) []byte { return append(append(b, item), key[:]...) }

func appendLinkItem(b []byte, n name, from state.Key, until int64) []byte {
	return appendInts(appendBools(append(appendItem(b, itemLink, n.key), from[:]...), n.meets), until)
}

func appendWakeItem(b []byte, w wake) []byte {
	return appendBools(appendInts(appendItem(b, itemWake, w.key), w.at), w.news)
}

func appendEraseItem(b []byte, key state.Key, x erasure) []byte {
	return appendList(appendInts(appendItem(b, itemErase, key), x.before), x.facts)
}

func appendExpectItem(b []byte, key state.Key, ids aliases) []byte {
	b = appendInts(appendItem(b, itemExpect, key), len(ids))
	for _, id := range ids {
		b = append(appendInts(b, len(id)), id...)
	}
	return b
}

// entries builds an entry for each shard.
type entries []struct {
	data    []byte
	facts   int
	sources sourceWriter
}

// of returns the data of the entry in which an item for key belongs.
func (all entries) of(key state.Key) *[]byte { return &all[key.Shard(len(all))].data }

// addFact adds a fact, and tells other shards of the keys that it names there.
func (all entries) addFact(home state.Key, names []name, f *fact.Fact) (size int) {
	shard := home.Shard(len(all))
	e := &all[shard]
	size = -len(e.data)
	// An action in another shard may be waiting to hear of such a fact before it settles.
	early := len(all) > 1 && f.Marks&fact.MarkTraceAsExecution != 0 && !f.IsContext()
	e.data = appendInts(appendBools(appendItem(e.data, itemFact, home), f.DecidesApproval(), early), len(names))
	for _, n := range names {
		if e.data = appendBools(append(e.data, n.key[:]...), n.meets); n.key.Shard(len(all)) != shard {
			*all.of(n.key) = appendLinkItem(*all.of(n.key), n, home, 0)
		}
	}
	e.data, e.facts = e.sources.appendFact(e.data, f), e.facts+1
	return size + len(e.data)
}

// take returns the entries that are not empty. They are valid until more is added.
func (all entries) take(now time.Time) (taken []state.Entry) {
	for shard := range all {
		if e := &all[shard]; len(e.data) > 0 {
			taken = append(taken, state.Entry{Shard: shard, Arrived: now, Facts: e.facts, Data: e.data})
			e.data, e.facts = e.data[:0], 0
			e.sources.reset()
		}
	}
	return taken
}

// ingest takes the items of an entry into memory. It reports whether all could be read.
func (w *worker) ingest(from *held, data []byte) (sound bool) {
	d := decoder{rest: data}
	linkedUntil := w.waitingExpiry(from.arrived)
	var sources []*fact.Source
	var names []name
	for len(d.rest) > 0 {
		item, key := d.take(1)[0], d.key()
		if !w.owns(key) && item != itemRepair {
			d.fail()
		}
		switch item {
		case itemFact:
			var urgent, early bool
			d.bools(&urgent, &early)
			names = names[:0]
			for range d.count() {
				n := name{key: d.key()}
				d.bools(&n.meets)
				names = append(names, n)
			}
			if f := d.fact(&sources, from.arrived); !d.failed {
				w.addFact(from, key, names, f, linkedUntil, urgent, early)
			}
		case itemLink:
			var meets bool
			other := d.key()
			d.bools(&meets)
			if until := d.int(); !d.failed {
				w.links = append(w.links, state.Link{Key: key, To: other, Expires: max(until, linkedUntil)})
				o := w.wake(from, wake{key, from.arrived, true})
				o.needed = o.needed || meets
			}
		case itemWake:
			when := wake{key: key, at: d.int()}
			if d.bools(&when.news); !d.failed {
				w.wake(from, when)
			}
		case itemErase:
			if x := (erasure{before: d.int(), facts: d.list()}); !d.failed {
				o := w.wake(from, wake{key: key, at: from.arrived})
				o.erasures = append(o.erasures, x)
			}
		case itemRepair:
			w.startRepair()
		case itemExpect:
			ids := make(aliases, d.count())
			for i := range ids {
				ids[i] = string(d.take(d.count()))
			}
			if !d.failed {
				w.repair.expected = append(w.repair.expected, ids)
			}
		default:
			d.fail()
		}
	}
	w.grow(from, len(data)+sourceOverhead*len(sources))
	return !d.failed && len(data) > 0
}
