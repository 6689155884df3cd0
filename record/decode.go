package record

import (
	"hash"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// decoder reads exactly the texts that AppendJSON writes, and gives no reason
// for refusing another. Each step takes the rest of the text, and returns what it leaves.
type decoder struct {
	depth Depth
	// recent spares an allocation for each value that records have in common. Without
	// it, what is read shares memory with the text, and with the decoder until its next run.
	recent *[1024]string
	items  items

	failed bool
	// unsigned has, for the two members that a record's hash does not cover, how much text is left before and after.
	unsigned [2]struct{ before, after int }
}

const maxRecentBytes = 128

var (
	decoders   = sync.Pool{New: func() any { return &decoder{depth: DepthWhole, recent: new([1024]string)} }}
	recentSeed = maphash.MakeSeed()
)

// decodeAll is run, for a value that shares no memory with the text.
func decodeAll(text []byte, decode func(*decoder, string) string) (covered, bool) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	return d.run(text, decode)
}

// covered is a canonical record without record_hash and signature.value.
type covered [3][]byte

// sum adds the parts to h, takes the sum, and resets h.
func (c *covered) sum(h hash.Hash, to *Hash) {
	for _, part := range c {
		h.Write(part)
	}
	h.Sum(to[:0])
	h.Reset()
}

// run reports whether decode took the whole text. What is covered is empty unless it met both members.
func (d *decoder) run(text []byte, decode func(*decoder, string) string) (_ covered, ok bool) {
	d.failed = false
	clear(d.unsigned[:])
	d.items.reset()
	ok = decode(d, unsafe.String(unsafe.SliceData(text), len(text))) == "" && !d.failed
	n, first, second := len(text), d.unsigned[0], d.unsigned[1]
	if !ok || first.after == 0 || second.after == 0 {
		return covered{}, ok
	}
	return covered{text[:n-first.before], text[n-first.after : n-second.before], text[n-second.after:]}, true
}

// need refuses the text unless ok.
func (d *decoder) need(ok bool) {
	if !ok {
		d.failed = true
	}
}

// refuse leaves nothing to read, so that every step ends.
func (d *decoder) refuse() string {
	d.failed = true
	return ""
}

// end reads the end of an object. Before each member stands next: a brace, and then commas.
func (d *decoder) end(t string, next byte) string {
	switch {
	case next == ',' && t != "" && t[0] == '}':
		return t[1:]
	case next == '{' && strings.HasPrefix(t, "{}"):
		return t[2:]
	}
	return d.refuse()
}

// pass leaves out an object, and goes on at the member after it. No text within can
// look like that member: the object has no map, and a quote in a string is escaped.
func (d *decoder) pass(t, braceAndMember string) string {
	if n := strings.Index(t, braceAndMember); n >= 0 {
		return t[n+1:]
	}
	return d.refuse()
}

func (d *decoder) string(t string) (value, rest string) {
	if t == "" || t[0] != '"' {
		return "", d.refuse()
	}
	end := 1 + jsonlex.PlainLen(t[1:])
	if end == len(t) || t[end] != '"' {
		return d.unusualString(t)
	} else if d.recent != nil {
		return d.own(t[1:end]), t[end+1:]
	}
	return t[1:end], t[end+1:]
}

func (d *decoder) own(value string) string {
	if len(value) > maxRecentBytes {
		return strings.Clone(value)
	}
	known := &d.recent[maphash.String(recentSeed, value)%uint64(len(d.recent))]
	if *known != value {
		*known = strings.Clone(value)
	}
	return *known
}

// unusualString reads a string with escapes, or with more than ASCII.
func (d *decoder) unusualString(t string) (_, rest string) {
	end := jsonlex.NextQuote(t, 1, '"')
	if end == len(t) {
		return "", d.refuse()
	}
	value, err := jsontext.AppendUnquote(nil, t[:end+1])
	d.need(err == nil && string(jsonlex.AppendQuoted(nil, value)) == t[:end+1])
	return string(value), t[end+1:]
}

func decodeText[T ~string](v *T, d *decoder, t string) string {
	value, t := d.string(t)
	*v = T(value)
	return t
}

func decodeInteger(v *int64, d *decoder, t string) string {
	end := 0
	for end < len(t) && (t[end] == '-' || '0' <= t[end] && t[end] <= '9') {
		end++
	}
	*v, _ = strconv.ParseInt(t[:end], 10, 64) // After an error, it is not what the digits say.
	d.need(string(strconv.AppendInt(make([]byte, 0, 20), *v, 10)) == t[:end])
	return t[end:]
}

func decodeBoolean(v *bool, d *decoder, t string) string {
	if t, *v = strings.CutPrefix(t, "true"); *v {
		return t
	}
	t, ok := strings.CutPrefix(t, "false")
	d.need(ok)
	return t
}

func decodeMap(v *map[string]string, d *decoder, t string) string {
	m, last, next := map[string]string{}, "", byte('{')
	for ; len(t) > 1 && t[0] == next && t[1] == '"'; next = ',' {
		key, rest := d.string(t[1:])
		rest, ok := strings.CutPrefix(rest, ":")
		d.need(ok && (len(m) == 0 || jsonlex.CompareKeys(last, key) < 0))
		m[key], t = d.string(rest)
		last = key
	}
	*v = m
	return d.end(t, next)
}

// decodeArray collects the items at the end of all, which no item's own arrays do.
func decodeArray[T any](v *[]T, d *decoder, t string, all *[]T, decode func(*T, *decoder, string) string) string {
	if rest, empty := strings.CutPrefix(t, "[]"); empty {
		*v = []T{}
		return rest
	}
	first := len(*all)
	for next := byte('['); t != "" && t[0] == next; next = ',' {
		*all = append(*all, *new(T))
		t = decode(&(*all)[len(*all)-1], d, t[1:])
	}
	if *v = slices.Clip((*all)[first:]); d.recent != nil {
		*v = slices.Clone(*v)
	}
	t, ok := strings.CutPrefix(t, "]")
	d.need(ok && len(*v) > 0)
	return t
}
