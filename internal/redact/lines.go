package redact

import "strings"

// nextLines masks the value of n if it stands on the lines after the name, as in YAML. The rest of the name's line
// starts at i.
func (sc *scanner) nextLines(v string, i int, n name) int {
	lf := headerEnd(v, i)
	if lf < 0 {
		return 0
	}
	first := skip(window(v, lf, MaxLen), lf, classSpace)
	margin := indent(v, max(0, n.start-maxOpaque)+strings.LastIndexByte(v[max(0, n.start-maxOpaque):n.start], '\n')+1)
	if end := blockEnd(v, lf, margin); end > first && n.level.Always() {
		if lf > i {
			return sc.mask(v, i, end)
		}
		return sc.maskValue(v, first, lastLineEnd(v, first, end), n.level)
	}
	// A prompt and its answer, or a name that only a random value makes secret.
	w := window(v, first, maxOpaque)
	if word := w[first:until(w, first, classSpace)]; lf == i && startsNoProse(v, first) && !strings.ContainsAny(strings.TrimRight(word, "="), ":=") {
		return sc.value(v, first, n.level)
	}
	return 0
}

// headerEnd returns the index of the line break after i, or -1 if more stands before it than what may open a value on
// the next line: a block scalar's mark, a tag, an anchor, a comment, or a backslash.
func headerEnd(v string, i int) int {
	for w := window(v, i, maxOpaque); i < len(w); i = skip(w, until(w, i, classSpace), classBlank) {
		switch w[i] {
		case '\r', '\n':
			return i
		case '#':
			i = until(w, i, classBreak)
		case '|', '>', '!', '&', '\\':
		default:
			return -1
		}
	}
	return -1
}

// indent returns the number of blanks at the start of the line at i.
func indent(v string, i int) int { return skip(v, i, classBlank) - i }

// blockEnd returns the end of the lines after lf that belong to a name whose own line is indented by margin: those
// that are indented further, and the items of a list.
func blockEnd(v string, lf, margin int) int {
	end := lf
	for list := true; ; {
		first := skip(window(v, end, MaxLen), end, classSpace)
		depth := first - skipBack(v, first, MaxLen, classBlank)
		item := list && depth == margin && strings.HasPrefix(v[first:], "- ")
		if first == len(v) || depth <= margin && !item {
			return end
		}
		list = list && (item || end > lf)
		end = until(v, first, classBreak)
	}
}

// lastLineEnd cuts the block v[start:end] at a quote in its last line that closes the text around the block.
func lastLineEnd(v string, start, end int) int {
	for i := start + strings.LastIndexByte(v[start:end], '\n') + 1; i < end; i++ {
		if is(v[i], classQuote) && strings.IndexByte(" \t[{,", v[i-1]) >= 0 {
			i = closingQuote(v[:end], i)
		} else if endsText(v, i) {
			return i
		}
	}
	return end
}
