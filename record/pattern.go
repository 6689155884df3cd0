package record

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// pattern matches one of the schema's regular expressions with one table step a
// byte; package regexp takes twenty times as long, which is more than the
// signature. The expressions are anchored at both ends and name only ASCII.
type pattern struct {
	next   [256][256]uint8 // by state and byte; state 0 rejects, state 1 starts
	accept [256]bool
	// digits is how many hex digits must end the text. They are most of what is
	// matched, so they are checked four at a time and the table leaves them out.
	digits int
}

var hexEnd = regexp.MustCompile(`\[0-9a-f\]\{([0-9]+)\}\$$`)

var isHex = func() (table [256]byte) {
	for _, c := range "0123456789abcdef" {
		table[c] = 1
	}
	return table
}()

func lazyPattern(expr string) func() *pattern {
	return sync.OnceValue(func() *pattern { return compilePattern(expr) })
}

func (p *pattern) match(s string) bool {
	if len(s) < p.digits {
		return false
	}
	state, s, end := uint8(1), s[:len(s)-p.digits], s[len(s)-p.digits:]
	for ; len(end) >= 4; end = end[4:] {
		state &= isHex[end[0]] & isHex[end[1]] & isHex[end[2]] & isHex[end[3]]
	}
	for i := 0; i < len(s); i++ {
		// Within a run of digits the next state is the next number. Guessing so
		// lets the processor go on without waiting for each look-up.
		for i+1 < len(s) && p.next[state][s[i]]-state == 1 {
			state, i = state+1, i+1
		}
		state = p.next[state][s[i]]
	}
	return p.accept[state]
}

// compilePattern is the subset construction over the expression's program.
func compilePattern(expr string) *pattern {
	p := new(pattern)
	if end := hexEnd.FindStringSubmatch(expr); end != nil {
		if n, _ := strconv.Atoi(end[1]); n%4 == 0 {
			expr, p.digits = strings.TrimSuffix(expr, end[0]), n
		}
	}
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		panic(err)
	}
	prog, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		panic(err)
	}
	states := [][]uint32{nil, follow(prog, nil, uint32(prog.Start))}
	for from := 1; from < len(states); from++ {
		p.accept[from] = slices.ContainsFunc(states[from], func(pc uint32) bool { return prog.Inst[pc].Op == syntax.InstMatch })
		for c := range rune(utf8.RuneSelf) {
			var to []uint32
			for _, pc := range states[from] {
				if inst := &prog.Inst[pc]; inst.Op != syntax.InstMatch && inst.MatchRune(c) {
					to = follow(prog, to, inst.Out)
				}
			}
			state := slices.IndexFunc(states, func(s []uint32) bool { return slices.Equal(s, to) })
			if state < 0 {
				state, states = len(states), append(states, to)
			}
			p.next[from][c] = uint8(state)
		}
	}
	return p
}

// follow adds to set the instructions that read a byte or accept, and that pc
// leads to without reading one.
func follow(prog *syntax.Prog, set []uint32, pc uint32) []uint32 {
	switch inst := &prog.Inst[pc]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		return follow(prog, follow(prog, set, inst.Out), inst.Arg)
	case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
		return follow(prog, set, inst.Out)
	default:
		if slices.Contains(set, pc) {
			return set
		}
		return append(set, pc)
	}
}
