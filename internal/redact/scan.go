package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// maxLayers is how many layers of escaping are undone, as for a URL in JSON inside JSON.
const maxLayers = 4

// hitKind says how a hit is replaced. Its value is part of what a tag is computed from.
type hitKind byte

const (
	hitJSON     hitKind = 'j' // a secret JSON value that is no string: the mask gets quotes
	hitSecret   hitKind = 'm'
	hitAddress  hitKind = 'p'
	hitSpelling hitKind = 'x' // the way in which an address was escaped or composed
)

// hit is a range of text to replace.
type hit struct {
	start, end int
	kind       hitKind
	address    string // unescaped; valid until the next scan
}

// scanner finds secrets and addresses in one pass. Rules run only at a word whose start or end a table knows, and at
// a few punctuation marks. Text with escapes is scanned again with one layer of them undone.
type scanner struct {
	hits       []hit
	nonASCII   bool
	imitations bool // also report text that looks like a mask or a pseudonym
	layers     [maxLayers]layer
}

func (sc *scanner) find(v string, imitations bool) {
	sc.hits, sc.nonASCII, sc.imitations = sc.hits[:0], false, imitations
	if sc.scan(v) {
		sc.scanUnescaped(v, 0, 0)
	}
	if imitations && len(v) > len(maskPrefix)+2*maskBytes && strings.IndexByte(v, ':') >= 0 {
		sc.findImitations(v, maskPrefix, 2*maskBytes)
		sc.findImitations(v, pseudonymPrefix, 2*pseudonymBytes)
	}
}

// scan adds the hits in v, and reports whether v may hold escapes.
// Each rule returns the index at which to go on, which is at most i if it found nothing.
func (sc *scanner) scan(v string) (escapes bool) {
	for i := 0; i < len(v); {
		b, next := v[i], 0
		if is(b, classAlnum) {
			end := skip(v, i+1, classAlnum)
			if len(v)-i >= shortestSecret {
				if is(b, classDigit) {
					next = sc.number(v, i, end)
				} else if rules := wordRules[wordIndex(v[i:])]; rules != 0 {
					next = sc.word(v, i, ruleSets[rules])
				}
			}
			if end-i == 29 && at(v, i-1) == '_' && strings.HasPrefix(v[end:], "_mmk") { // MaxMind marks a key's end.
				next = sc.mask(v, skipBack(v, i-1, 6, classAlnum), end+len("_mmk"))
			}
			if next <= i && is(at(v, end), classBlank) && mayEndName(v[i:end]) {
				next = sc.sentence(v, end)
			}
			if next > i {
				escapes = sc.passOver(v[i:next]) || escapes
			}
			i = max(end, next)
			continue
		}
		if is(b, classTrigger) {
			switch b {
			case ':', '=', '>':
				next = sc.assignment(v, i)
			case ',':
				next = sc.tuple(v, i)
			case '~':
				next = sc.tilde(v, i)
			case '@':
				next = sc.address(v, i)
			case '-':
				next = sc.dash(v, i)
			case '%', '\\':
				escapes = true
			default:
				sc.nonASCII = true
			}
			if next > i {
				escapes = sc.passOver(v[i:next]) || escapes
			}
		}
		i = max(i+1, next)
	}
	return escapes
}

// passOver notes what the scan would have noted in text that a rule has taken.
func (sc *scanner) passOver(text string) (escapes bool) {
	sc.nonASCII = sc.nonASCII || until(text, 0, classHigh) < len(text)
	return strings.ContainsAny(text, `%\`)
}

// mask reports v[start:end] as a secret, unless it is empty or already masked, and returns end.
func (sc *scanner) mask(v string, start, end int) int {
	if start < end && (sc.imitations || !isMask(v[start:end])) {
		sc.hits = append(sc.hits, hit{start: start, end: end, kind: hitSecret})
	}
	return end
}

func isMask(text string) bool {
	tag, ok := strings.CutPrefix(text, maskPrefix)
	return ok && len(tag) == 2*maskBytes+1 && tag[2*maskBytes] == ']' && all(tag[:2*maskBytes], classHex)
}

// findImitations masks what could be taken for one of our replacements, or two inputs might give one output.
func (sc *scanner) findImitations(v, prefix string, digits int) {
	for from := 0; ; {
		i := strings.Index(v[from:], prefix)
		if i < 0 {
			return
		}
		start := from + i
		from = start + len(prefix)
		if end := from + digits; end <= len(v) && all(v[from:end], classHex) {
			sc.mask(v, start, end)
		}
	}
}

// scanUnescaped scans v with one layer of escapes undone. The hits from index own on are those found in v itself.
func (sc *scanner) scanUnescaped(v string, depth, own int) {
	l := &sc.layers[depth]
	inner := l.unescape(v)
	if len(l.shifts) == 0 {
		return
	}
	// Only the innermost layer knows where an address starts: \nbob@b.org is not nbob's.
	sc.hits = sc.hits[:own+len(slices.DeleteFunc(sc.hits[own:], func(h hit) bool { return h.kind == hitAddress }))]
	from := len(sc.hits)
	if sc.scan(inner) && depth+1 < maxLayers {
		sc.scanUnescaped(inner, depth+1, from)
	}
	for i := from; i < len(sc.hits); i++ {
		h := &sc.hits[i]
		h.start, h.end = l.outer(h.start), l.outer(h.end)
		if h.kind == hitJSON {
			h.kind = hitSecret // Bare quotes would end the string around it.
		}
	}
}

// layer is a text with its percent and backslash escapes undone, and the way back to the original's offsets.
type layer struct {
	text   []byte
	shifts []shift
}

// shift gives both offsets of the byte after an escape.
type shift struct{ inner, outer int }

// unescape returns a string that is valid until the next call.
func (l *layer) unescape(v string) string {
	l.text, l.shifts = l.text[:0], l.shifts[:0]
	done := 0
	for i := 0; i < len(v); i++ {
		if v[i] != '%' && v[i] != '\\' {
			continue
		}
		l.text, done = append(l.text, v[done:i]...), i
		if b, ok := jsonlex.HexAfter(v[i:], "%", 2); ok {
			l.text, done = append(l.text, byte(b)), i+3
		} else if r, size := jsonlex.Escape(v[i:]); v[i] == '\\' && size > 0 && r != '\b' && r != '\f' {
			// \b and \f are left alone: they are more often the start of a name in a Windows path.
			l.text, done = utf8.AppendRune(l.text, r), i+size
		} else {
			continue
		}
		l.shifts = append(l.shifts, shift{len(l.text), done})
		i = done - 1
	}
	l.text = append(l.text, v[done:]...)
	return unsafe.String(unsafe.SliceData(l.text), len(l.text)) // Harmless text must not allocate.
}

func (l *layer) outer(inner int) int {
	i, found := slices.BinarySearchFunc(l.shifts, inner, func(s shift, target int) int { return s.inner - target })
	if found {
		return l.shifts[i].outer
	}
	if i == 0 {
		return inner
	}
	return l.shifts[i-1].outer + inner - l.shifts[i-1].inner
}
