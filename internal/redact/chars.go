package redact

// class is a set of kinds of bytes.
type class uint16

const (
	classLower class = 1 << iota
	classUpper
	classDigit
	classHex
	classJoiner    // - _
	classDot       // .
	classBase64    // + / =
	classTilde     // ~
	classBlank     // space and tab
	classBreak     // CR and LF
	classQuote     // " ' `
	classHigh      // not ASCII
	classStringEnd // what a JSON string cannot hold as it is
	classTrigger   // punctuation at which the scanner has work

	classLetter = classLower | classUpper
	classAlnum  = classLetter | classDigit
	classSpace  = classBlank | classBreak
	classWord   = classAlnum | classJoiner
	className   = classWord | classDot
	classToken  = className | classBase64 | classTilde // RFC 6750's b64token
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		classLower: "abcdefghijklmnopqrstuvwxyz", classUpper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		classDigit: "0123456789", classHex: "0123456789abcdefABCDEF",
		classJoiner: "-_", classDot: ".", classBase64: "+/=", classTilde: "~",
		classBlank: " \t", classBreak: "\r\n", classQuote: "\"'`", classStringEnd: `"\`,
		classTrigger: `:=>,@~%\-`,
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := range ' ' {
		table[b] |= classStringEnd
	}
	for b := 0x80; b < len(table); b++ {
		table[b] |= classHigh | classTrigger
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// skip returns the first index from i on whose byte is not in c.
func skip(s string, i int, c class) int {
	for uint(i) < uint(len(s)) && is(s[i], c) {
		i++
	}
	return i
}

// until returns the first index from i on whose byte is in c, or len(s).
func until(s string, i int, c class) int {
	for i < len(s) && !is(s[i], c) {
		i++
	}
	return i
}

// skipBack returns the start of the run of c that ends at end, going back at most limit bytes.
func skipBack(s string, end, limit int, c class) int {
	i := end
	for i > 0 && end-i < limit && is(s[i-1], c) {
		i--
	}
	return i
}

func all(s string, c class) bool { return skip(s, 0, c) == len(s) }

// window returns s cut n bytes after i. Rules that may fail look only through a window, which keeps the scan linear.
func window(s string, i, n int) string { return s[:min(len(s), i+n)] }
