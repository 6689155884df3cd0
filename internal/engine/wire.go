package engine

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// What the engine stores is made of varints, keys, and byte strings after their length.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendInts[N ~int | ~int64 | ~uint64](b []byte, numbers ...N) []byte {
	for _, n := range numbers {
		b = binary.AppendVarint(b, int64(n))
	}
	return b
}

func appendBools(b []byte, flags ...bool) []byte {
	var bits int
	for i, flag := range flags {
		if flag {
			bits |= 1 << i
		}
	}
	return appendInts(b, bits)
}

// appendSized appends what add does, after its length (4).
func appendSized(b []byte, add func([]byte) []byte) []byte {
	start := len(b)
	b = add(append(b, 0, 0, 0, 0))
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

func appendList[N ~uint64](b []byte, list []N) []byte {
	return appendInts(appendInts(b, len(list)), list...)
}

// appendChecksum ends the value that begins at start with its CRC-32C.
func appendChecksum(b []byte, start int) []byte {
	return binary.BigEndian.AppendUint32(b, crc32.Checksum(b[start:], castagnoli))
}

// decoder reads until its input is used up or found damaged, and gives zeros from then on.
type decoder struct {
	rest   []byte
	failed bool
}

// checked returns a decoder of a value that appendChecksum ended.
func checked(value []byte) decoder {
	n := len(value) - 4
	if n < 0 || binary.BigEndian.Uint32(value[n:]) != crc32.Checksum(value[:n], castagnoli) {
		return decoder{failed: true}
	}
	return decoder{rest: value[:n]}
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads a number of things that each take at least a byte.
func (d *decoder) count() int {
	if n := d.int(); n >= 0 && n <= int64(len(d.rest)) {
		return int(n)
	}
	d.fail()
	return 0
}

func (d *decoder) bools(flags ...*bool) {
	bits := d.int()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (d *decoder) take(n int) (b []byte) {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	b, d.rest = d.rest[:n], d.rest[n:]
	return b
}

func (d *decoder) key() (key state.Key) {
	copy(key[:], d.take(len(key)))
	return key
}

func (d *decoder) sized() []byte {
	var length [4]byte
	copy(length[:], d.take(len(length)))
	return d.take(int(binary.BigEndian.Uint32(length[:])))
}

func (d *decoder) list() []uint64 {
	list := make([]uint64, d.count())
	for i := range list {
		list[i] = uint64(d.int())
	}
	return list
}

// sourceWriter writes facts so that those which share a source do not repeat it.
type sourceWriter struct {
	recent []fact.Source // the last few that it wrote
	count  int
}

// appendFact appends the number of f's source, then that source if it is new, and the rest of f.
func (w *sourceWriter) appendFact(b []byte, f *fact.Fact) []byte {
	own, source := f.Split()
	return appendSized(w.appendSource(b, source), own.Append)
}

// appendStored is appendFact for a fact that has not been decoded.
func (w *sourceWriter) appendStored(b []byte, f storedFact) []byte {
	return appendSized(w.appendSource(b, *f.source), func(b []byte) []byte { return append(b, f.own...) })
}

func (w *sourceWriter) appendSource(b []byte, source fact.Source) []byte {
	const remembered = 8
	for i := range slices.Backward(w.recent) {
		if w.recent[i].Equal(&source) {
			return appendInts(b, w.count-len(w.recent)+i)
		}
	}
	b = appendSized(appendInts(b, w.count), source.Append)
	if len(w.recent) == remembered {
		w.recent = slices.Delete(w.recent, 0, 1)
	}
	source.Values = slices.Clone(source.Values)
	w.recent, w.count = append(w.recent, source), w.count+1
	return b
}

func (w *sourceWriter) reset() { w.recent, w.count = w.recent[:0], 0 }

// storedFact is a fact that has not been decoded yet.
type storedFact struct {
	own     []byte
	source  *fact.Source
	arrived int64
}

// fact reads what appendFact wrote. sources are those that came before.
func (d *decoder) fact(sources *[]*fact.Source, arrived int64) storedFact {
	n := d.int()
	if n == int64(len(*sources)) {
		if source, err := fact.DecodeSource(d.sized()); err == nil {
			*sources = append(*sources, source)
		}
	}
	if n < 0 || n >= int64(len(*sources)) {
		d.fail()
		return storedFact{}
	}
	return storedFact{d.sized(), (*sources)[n], arrived}
}

// appendDecoded appends the facts that can be decoded, and counts the others.
func appendDecoded(facts []*fact.Fact, stored []storedFact) (_ []*fact.Fact, damaged int64) {
	facts = slices.Grow(facts, len(stored))
	all := make([]fact.Fact, len(stored))
	for i, s := range stored {
		if f := &all[i]; f.Join(s.own, s.source) == nil {
			f.Arrived, facts = s.arrived, append(facts, f)
		} else {
			damaged++
		}
	}
	return facts, damaged
}
