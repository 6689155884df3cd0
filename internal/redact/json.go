package redact

import (
	"strconv"
	"unicode/utf8"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

const (
	// maxDepth is jcs.Transform's limit. Deeper text is digested as sent.
	maxDepth = 10000
	// maxRun is how many nodes, of nodeSize bytes, an array gathers before they are joined.
	maxRun, nodeSize = 4096, 20
	// maxExact is 2^53, up to which a double holds every integer.
	maxExact = "9007199254740992"
)

// parse reads a JSON text into the tree. It fails where the text must be digested as sent.
func (c *canonicalizer) parse(src string) (root int32, ok bool) {
	c.src, c.pos = src, 0
	root = c.parseValue(0)
	c.peek()
	c.src = ""
	return root, root != 0 && c.pos == len(src)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *canonicalizer) peek() byte {
	c.pos = skip(c.src, c.pos, classSpace)
	return at(c.src, c.pos)
}

func (c *canonicalizer) accept(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.pos++
	return true
}

// parseValue returns the value's node, or 0 on failure, as the functions below it do.
func (c *canonicalizer) parseValue(depth int) int32 {
	var ok bool
	start := len(c.text)
	switch b := c.peek(); {
	case b == '{' && depth < maxDepth:
		return c.parseObject(depth + 1)
	case b == '[' && depth < maxDepth:
		return c.parseArray(depth + 1)
	case b == '"':
		_, ok = c.parseString(false)
	case b == '-' || is(b, classDigit):
		ok = c.parseNumber()
	default:
		word := c.src[c.pos:skip(c.src, c.pos, classLower)]
		ok = word == "true" || word == "false" || word == "null"
		c.text, c.pos = append(c.text, word...), c.pos+len(word)
	}
	if !ok {
		return 0
	}
	return c.add(start, 0)
}

func (c *canonicalizer) parseArray(depth int) int32 {
	c.pos++
	array := c.open('[', ']')
	// The elements after done, from these indexes on, have a node for each of their parts.
	done, nodes, text := int32(0), len(c.nodes), len(c.text)
	for last := int32(0); !c.accept(']'); {
		if last != 0 && !c.accept(',') {
			return 0
		}
		if last = c.link(array, last, c.parseValue(depth)); last == 0 {
			return 0
		}
		// Nodes take ten times the space of short values, so a long run becomes one.
		// That copies less than it frees, which keeps the time linear.
		if count := len(c.nodes) - nodes; count > maxRun && count*nodeSize > len(c.text)-text {
			first := c.nodes[array].child
			if done != 0 {
				first = c.nodes[done].next
			}
			c.out = c.writeList(c.out[:0], first)
			c.nodes, c.text = c.nodes[:nodes], append(c.text[:text], c.out...)
			last = c.link(array, done, c.add(text, 0))
			done, nodes, text = last, len(c.nodes), len(c.text)
		}
	}
	return array
}

func (c *canonicalizer) parseObject(depth int) int32 {
	c.pos++
	object, from := c.open('{', '}'), len(c.members)
	for !c.accept('}') {
		if len(c.members) > from && !c.accept(',') || c.peek() != '"' {
			return 0
		}
		start := len(c.text)
		name, ok := c.parseString(true)
		if !ok || !c.accept(':') {
			return 0
		}
		m := c.openMember(name, start)
		switch value := c.parseValue(depth); {
		case value == 0:
			return 0
		case c.nodes[value].closer == 0: // its text follows the name's, so one node does for both
			c.nodes[m].end, c.nodes = c.nodes[value].end, c.nodes[:value]
		default:
			c.link(m, 0, value)
		}
	}
	if !c.closeObject(object, from) {
		return 0
	}
	return object
}

// parseString appends the string's canonical form. It returns the content only if that is wanted as a name.
func (c *canonicalizer) parseString(wanted bool) (name string, ok bool) {
	src, start := c.src, c.pos+1
	var seen class
	c.decoded = c.decoded[:0]
	for i, done := start, start; ; {
		for ; i < len(src) && classes[src[i]]&classStringEnd == 0; i++ {
			seen |= classes[src[i]]
		}
		if at(src, i) == '\\' {
			r, size := jsonlex.Escape(src[i:])
			if size == 0 {
				return "", false
			}
			c.decoded = utf8.AppendRune(append(c.decoded, src[done:i]...), r)
			i += size
			done = i
			continue
		}
		if at(src, i) != '"' || seen&classHigh != 0 && !utf8.ValidString(src[start:i]) {
			return "", false
		}
		c.pos = i + 1
		if done == start {
			c.text = append(c.text, src[start-1:c.pos]...)
			return src[start:i], true
		}
		c.decoded = append(c.decoded, src[done:i]...)
		c.text = jsonlex.AppendQuoted(c.text, c.decoded)
		if wanted {
			name = string(c.decoded)
		}
		return name, true
	}
}

func (c *canonicalizer) parseNumber() bool {
	src, start := c.src, c.pos
	first := start
	if src[first] == '-' {
		first++
	}
	end := skip(src, first, classDigit)
	digits := src[first:end]
	if digits == "" || digits[0] == '0' && len(digits) > 1 {
		return false
	}
	if at(src, end) == '.' {
		if !is(at(src, end+1), classDigit) {
			return false
		}
		end = skip(src, end+1, classDigit)
	}
	if at(src, end)|0x20 == 'e' {
		if end++; at(src, end) == '+' || at(src, end) == '-' {
			end++
		}
		end = skip(src, end, classDigit)
	}
	c.pos = end
	if literal := src[start:end]; end == first+len(digits) && literal != "-0" {
		c.text = append(c.text, literal...)
		return len(digits) < len(maxExact) || len(digits) == len(maxExact) && digits <= maxExact
	}
	f, err := strconv.ParseFloat(src[start:end], 64)
	c.text = appendDouble(c.text, f)
	return err == nil
}
