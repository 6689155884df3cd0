package catalog

import (
	"strings"
	"unicode/utf8"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// Past these limits a text is not read as a structure.
const (
	maxDepth   = 100
	maxMembers = 10_000
)

// parser reads JSON and Python's printed form, which differ only in their
// quotes, their words and their brackets. It checks a whole text, but builds
// only its top level.
type parser struct {
	text string
	at   int
}

// parse returns the value that text spells, or else text as a string. It appends
// the value's members to the empty slice members.
func parse(text string, members []value) value {
	p := parser{text: text}
	v, ok := p.value(0, &members)
	if p.peek(); !ok || p.at < len(text) {
		return value{kind: kindString, text: text}
	}
	if v.kind == kindBrackets {
		v.setMembers(members)
	}
	return v
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

// value reads one value. It appends a container's members, unless members is nil.
func (p *parser) value(depth int, members *[]value) (value, bool) {
	c, start := p.peek(), p.at
	switch c {
	case '"', '\'':
		p.at = jsonlex.NextQuote(p.text, start+1, c) + 1
		if p.at > len(p.text) {
			return value{}, false
		}
		return value{kind: kindQuoted, text: p.text[start+1 : p.at-1]}, true
	case '<': // as in <Color.RED: 1>
		end := strings.IndexByte(p.text[start:], '>')
		p.at += end + 1
		return value{kind: kindUnfit}, end > 0 && depth > 0
	}
	word := p.word()
	switch next := p.peek(); {
	case next == '(', word == "" && (next == '{' || next == '['):
		ok := depth < maxDepth && p.members(depth+1, members)
		return value{kind: kindBrackets, text: p.text[start:min(p.at, len(p.text))]}, ok
	case word == "b" && (next == '\'' || next == '"'):
		_, ok := p.value(depth, nil)
		return value{kind: kindUnfit}, ok
	}
	switch word {
	case "true", "True":
		return value{kind: kindBool, text: "true"}, true
	case "false", "False":
		return value{kind: kindBool, text: "false"}, true
	case "null", "None":
		return value{kind: kindNull}, true
	case "NaN", "nan", "Infinity", "-Infinity", "inf", "-inf":
		return value{kind: kindUnfit}, depth > 0
	}
	return value{kind: kindNumber, text: word}, isNumber(word)
}

// word reads a number, or a name with dots.
func (p *parser) word() string {
	start := p.at
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '_' && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	return p.text[start:p.at]
}

// members reads from an opening bracket to the one that closes it.
func (p *parser) members(depth int, members *[]value) bool {
	closer := "}])"[strings.IndexByte("{[(", p.text[p.at])]
	for p.at++; !p.accept(closer); {
		var member value
		if start := p.at; closer == ')' {
			if member.name = p.word(); member.name == "" || !p.accept('=') {
				p.at, member.name = start, ""
			}
			member.named = member.name != ""
		}
		v, ok := p.value(depth, nil)
		if ok && closer == '}' && p.accept(':') {
			member.name, member.named = v.text, true
			if v.kind == kindQuoted && members != nil {
				member.name, _ = unquote(v.text)
			}
			v, ok = p.value(depth, nil)
		}
		if !ok || !p.accept(',') && p.peek() != closer {
			return false
		}
		if members != nil {
			member.kind, member.text = v.kind, v.text
			if *members = append(*members, member); len(*members) > maxMembers {
				return false
			}
		}
	}
	return true
}

// setMembers settles what a pair of brackets holds.
func (v *value) setMembers(members []value) {
	named := 0
	for i := range members {
		if members[i].named {
			named++
		}
	}
	class, _, _ := strings.Cut(v.text, "(")
	isCall := !strings.ContainsAny(v.text[:1], "{[(")
	switch {
	case named == len(members) && (named > 0 || v.text[0] == '{'):
		v.kind, v.members = kindObject, members
	case named == 0 && !isCall:
		v.kind, v.members = kindList, members
	case named == 0 && len(members) == 1 && members[0].kind == kindQuoted: // as in UUID('…')
		if v.kind, v.text = kindQuoted, members[0].text; class == "Decimal" && isNumber(v.text) {
			v.kind = kindNumber
		}
	default:
		v.kind = kindUnfit
	}
}

// unquote decodes the escapes of both languages, and reports whether each was valid.
func unquote(text string) (string, bool) {
	var decoded []byte
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 && decoded == nil {
			return text, true
		} else if i < 0 {
			return string(append(decoded, text...)), true
		}
		r, size := escape(text[i:])
		if size == 0 {
			return "", false
		}
		decoded, text = utf8.AppendRune(append(decoded, text[:i]...), r), text[i+size:]
	}
}

func escape(text string) (r rune, size int) {
	if strings.HasPrefix(text, `\'`) {
		return '\'', 2
	}
	if r, ok := jsonlex.HexAfter(text, `\x`, 2); ok {
		return r, 4
	}
	if r, ok := jsonlex.HexAfter(text, `\U`, 8); ok && utf8.ValidRune(r) {
		return r, 10
	}
	return jsonlex.Escape(text)
}
