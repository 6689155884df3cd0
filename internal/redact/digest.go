package redact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	"github.com/gowebpki/jcs"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// Digest returns the SHA-256 of the normalised value. A map, an array, a number or a boolean has the digest of the
// same thing as JSON text, and an empty value that of null.
//
// What RFC 8785 cannot hold is written into the canonical form without loss: an integer with all its digits, NaN and
// the infinities as bare words, bytes as h'<hex>', broken UTF-8 as it is, and a repeated key each time it occurs.
func (s *Stripper) Digest(v pcommon.Value) [32]byte {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return s.DigestText(v.Str())
	case pcommon.ValueTypeBytes:
		return sha256.Sum256(v.Bytes().AsRaw())
	default:
		s.canon.reset()
		return s.canon.sum(s.canon.addValue(v))
	}
}

// DigestText returns the SHA-256 of v's RFC 8785 form, or of v as it is when it is not JSON or when that form would
// lose something: an integer literal beyond 2^53, a repeated key, broken Unicode.
func (s *Stripper) DigestText(v string) [32]byte {
	s.canon.reset()
	if root, ok := s.canon.parse(v); ok {
		return s.canon.sum(root)
	}
	return sumText(v)
}

// canonicalizer builds a tree whose scalars are already in canonical form, then writes it once. Sorting moves
// links and not text, so the time is linear however deep the nesting. Tests hold it equal to jcs.Transform.
type canonicalizer struct {
	text    []byte   // canonical scalars and names
	nodes   []node   // nodes[0] is unused, so that 0 means none
	members []member // of the objects that are still open
	decoded []byte
	out     []byte

	src string // the JSON text being parsed
	pos int
}

// node is text[start:end], then its children with commas between them, then closer.
type node struct {
	start, end  int32
	child, next int32
	closer      byte
}

// member is an object's entry. Its node holds `"name":` and has the value as its child.
type member struct {
	name string
	node int32
}

func (c *canonicalizer) reset() {
	const maxScratch = 1 << 20
	if cap(c.text) > maxScratch {
		*c = canonicalizer{} // One huge value must not set the memory in use for good.
	}
	c.text, c.members, c.nodes = c.text[:0], c.members[:0], append(c.nodes[:0], node{})
}

// add makes a node of the text appended since start.
func (c *canonicalizer) add(start int, closer byte) int32 {
	c.nodes = append(c.nodes, node{start: int32(start), end: int32(len(c.text)), closer: closer})
	return int32(len(c.nodes) - 1)
}

func (c *canonicalizer) open(opener, closer byte) int32 {
	c.text = append(c.text, opener)
	return c.add(len(c.text)-1, closer)
}

// link puts child after last, or first if there is no last, and returns it.
func (c *canonicalizer) link(parent, last, child int32) int32 {
	if last == 0 {
		c.nodes[parent].child = child
	} else {
		c.nodes[last].next = child
	}
	return child
}

// openMember makes a member of the quoted name appended since start.
func (c *canonicalizer) openMember(name string, start int) int32 {
	c.text = append(c.text, ':')
	n := c.add(start, 0)
	c.members = append(c.members, member{name, n})
	return n
}

// closeObject links members[from:] under object in canonical order, and reports whether their names all differ.
func (c *canonicalizer) closeObject(object int32, from int) bool {
	members, last, distinct := c.members[from:], int32(0), true
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(jsonlex.CompareKeys(a.name, b.name), int(a.node-b.node))
	})
	for i, m := range members {
		distinct = distinct && (i == 0 || m.name != members[i-1].name)
		last = c.link(object, last, m.node)
	}
	c.members = c.members[:from]
	return distinct
}

func (c *canonicalizer) addValue(v pcommon.Value) int32 {
	start := len(c.text)
	switch v.Type() {
	case pcommon.ValueTypeMap:
		object, from := c.open('{', '}'), len(c.members)
		for name, item := range v.Map().All() {
			start = len(c.text)
			c.text = jsonlex.AppendQuoted(c.text, name)
			m := c.openMember(name, start)
			c.link(m, 0, c.addValue(item))
		}
		c.closeObject(object, from)
		return object
	case pcommon.ValueTypeSlice:
		array, last := c.open('[', ']'), int32(0)
		for _, item := range v.Slice().All() {
			last = c.link(array, last, c.addValue(item))
		}
		return array
	case pcommon.ValueTypeStr:
		c.text = jsonlex.AppendQuoted(c.text, v.Str())
	case pcommon.ValueTypeInt:
		c.text = strconv.AppendInt(c.text, v.Int(), 10)
	case pcommon.ValueTypeDouble:
		c.text = appendDouble(c.text, v.Double())
	case pcommon.ValueTypeBool:
		c.text = strconv.AppendBool(c.text, v.Bool())
	case pcommon.ValueTypeBytes:
		c.text = append(hex.AppendEncode(append(c.text, "h'"...), v.Bytes().AsRaw()), '\'')
	case pcommon.ValueTypeEmpty:
		c.text = append(c.text, "null"...)
	}
	return c.add(start, 0)
}

func (c *canonicalizer) sum(root int32) [32]byte {
	c.out = c.write(c.out[:0], root)
	return sha256.Sum256(c.out)
}

func (c *canonicalizer) write(out []byte, index int32) []byte {
	n := &c.nodes[index]
	out = c.writeList(append(out, c.text[n.start:n.end]...), n.child)
	if n.closer != 0 {
		out = append(out, n.closer)
	}
	return out
}

func (c *canonicalizer) writeList(out []byte, first int32) []byte {
	for index := first; index != 0; index = c.nodes[index].next {
		if index != first {
			out = append(out, ',')
		}
		out = c.write(out, index)
	}
	return out
}

func appendDouble(dst []byte, f float64) []byte {
	text, err := jcs.NumberToJSON(f)
	switch {
	case err == nil:
		return append(dst, text...)
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case f < 0:
		return append(dst, "-Infinity"...)
	default:
		return append(dst, "Infinity"...)
	}
}
