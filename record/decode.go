package record

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// decoder reads exactly the texts that AppendJSON writes, and gives no reason
// for refusing another. What it returns shares no memory with the text.
type decoder struct {
	text   []byte
	at     int
	failed bool
	// recent spares an allocation for each value that records have in common.
	recent [1024]string
}

const maxRecentBytes = 128

var (
	decoders   = sync.Pool{New: func() any { return new(decoder) }}
	recentSeed = maphash.MakeSeed()
)

// decodeAll reports whether decode took the whole text.
func decodeAll(text []byte, decode func(*decoder)) bool {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.text, d.at, d.failed = text, 0, false
	decode(d)
	d.text = nil
	return !d.failed && d.at == len(text)
}

// need refuses the text unless ok. Nothing is left to read then, so every step ends.
func (d *decoder) need(ok bool) {
	if !ok {
		d.failed, d.at = true, len(d.text)
	}
}

// skip moves past s, if that comes next.
func (d *decoder) skip(s string) bool {
	if rest := d.text[d.at:]; len(rest) < len(s) || string(rest[:len(s)]) != s {
		return false
	}
	d.at += len(s)
	return true
}

// next moves past the comma after a value, and reports whether there was one.
func (d *decoder) next() bool {
	if d.skip(",") {
		return true
	}
	d.need(d.at < len(d.text) && (d.text[d.at] == '}' || d.text[d.at] == ']'))
	return false
}

// end moves past the bracket that closes an object or an array.
func (d *decoder) end(bracket byte) {
	d.at++
	d.need(d.at <= len(d.text) && d.text[d.at-1] == bracket && d.text[d.at-2] != ',')
}

func (d *decoder) string() string {
	d.need(d.skip(`"`))
	rest := d.text[d.at:]
	n := jsonlex.PlainLen(rest)
	if n == len(rest) || rest[n] != '"' {
		return d.unusualString()
	}
	d.at += n + 1
	if n > maxRecentBytes {
		return string(rest[:n])
	}
	known := &d.recent[maphash.Bytes(recentSeed, rest[:n])%uint64(len(d.recent))]
	if *known != string(rest[:n]) {
		*known = string(rest[:n])
	}
	return *known
}

// unusualString reads on from the opening quote of a string with escapes, or with more than ASCII.
func (d *decoder) unusualString() string {
	end := d.at
	for ; end < len(d.text) && d.text[end] != '"'; end++ {
		if d.text[end] == '\\' {
			end++
		}
	}
	if d.need(end < len(d.text)); d.failed {
		return ""
	}
	quoted := d.text[d.at-1 : end+1]
	value, err := jsontext.AppendUnquote(nil, quoted)
	d.at = end + 1
	d.need(err == nil && bytes.Equal(jsonlex.AppendQuoted(nil, value), quoted))
	return string(value)
}

func (d *decoder) integer() int64 {
	start := d.at
	d.skip("-")
	for d.at < len(d.text) && '0' <= d.text[d.at] && d.text[d.at] <= '9' {
		d.at++
	}
	digits := d.text[start:d.at]
	n, _ := strconv.ParseInt(string(digits), 10, 64) // After an error, n is not what the digits say.
	d.need(bytes.Equal(strconv.AppendInt(make([]byte, 0, 20), n, 10), digits))
	return n
}

func (d *decoder) boolean() bool {
	yes := d.skip("true")
	d.need(yes || d.skip("false"))
	return yes
}

func (d *decoder) stringMap() map[string]string {
	m, last := map[string]string{}, ""
	d.need(d.skip("{"))
	if d.skip("}") {
		return m
	}
	for more := true; more; more = d.next() {
		key := d.string()
		d.need(d.skip(":") && (len(m) == 0 || jsonlex.CompareKeys(last, key) < 0))
		m[key], last = d.string(), key
	}
	d.end('}')
	return m
}

func decodeObjects[T any](d *decoder, decode func(*T, *decoder)) []T {
	items := []T{}
	d.need(d.skip("["))
	if d.skip("]") {
		return items
	}
	for more := true; more; more = d.next() {
		items = append(items, *new(T))
		decode(&items[len(items)-1], d)
	}
	d.end(']')
	return items
}

func decodeTexts[T ~string](d *decoder) []T {
	return decodeObjects(d, func(item *T, d *decoder) { *item = T(d.string()) })
}
