package catalog

import (
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/jsonlex"
	"github.com/spanseal/spanseal/internal/redact"
)

const (
	// shortSecret is the length up to which a secret often stands inside another word by chance.
	shortSecret = 3
	// maxLayers is how often a text may have been put into a JSON string.
	maxLayers = 4
)

// Secrets are the values that payloads hold under secret names. They show a
// secret that was copied to where its name is no longer beside it.
type Secrets struct {
	// Wide also takes random values under unclear names, such as key, and all that
	// lies deeper under a name. It is for values that nobody chose one by one.
	Wide bool

	byLength map[int]map[string]bool
}

// Add takes the secrets of a map, or of a text in JSON or in Python's printed form.
func (s *Secrets) Add(payload pcommon.Value) { s.addValue(payload, 0) }

func (s *Secrets) addValue(v pcommon.Value, secrecy redact.Secrecy) {
	switch v.Type() {
	case pcommon.ValueTypeMap:
		s.addMap(v.Map(), secrecy)
	case pcommon.ValueTypeSlice:
		for _, item := range v.Slice().All() {
			s.addValue(item, secrecy)
		}
	case pcommon.ValueTypeStr, pcommon.ValueTypeInt, pcommon.ValueTypeDouble:
		s.addText(v.AsString(), secrecy, 0)
	default:
	}
}

func (s *Secrets) addMap(members pcommon.Map, secrecy redact.Secrecy) {
	for name, member := range members.All() {
		s.addValue(member, s.under(secrecy, name))
	}
}

func (s *Secrets) under(outer redact.Secrecy, name string) redact.Secrecy {
	if s.Wide {
		return max(outer, redact.SecrecyOf(name))
	}
	return redact.SecrecyOf(name)
}

func (s *Secrets) addText(text string, secrecy redact.Secrecy, layer int) {
	if (s.Wide || secrecy.Always()) && len(text) <= redact.MaxLen && secrecy.Covers(text) {
		if s.byLength == nil {
			s.byLength = map[int]map[string]bool{}
		}
		if s.byLength[len(text)] == nil {
			s.byLength[len(text)] = map[string]bool{}
		}
		s.byLength[len(text)][text] = true
	}
	if layer < maxLayers && isStructure(text) {
		s.addStructure(text, secrecy, layer+1)
	}
}

func isStructure(text string) bool {
	p := parser{text: text}
	if c := p.peek(); c == '{' || c == '[' || c == '"' {
		return true
	}
	p.word()
	return p.accept('(')
}

// addStructure goes by tokens and checks no syntax, so no text is too long, too deep or too broken for it.
func (s *Secrets) addStructure(text string, secrecy redact.Secrecy, layer int) {
	p, outer := parser{text: text}, append(make([]redact.Secrecy, 0, 16), secrecy)
	for c := p.peek(); p.at < len(text); c = p.peek() {
		token := p.word()
		if token == "" {
			switch p.at++; c {
			case '{', '[', '(':
				outer = append(outer, secrecy)
			case '}', ']', ')':
				outer = outer[:max(1, len(outer)-1)]
			case ',':
				secrecy = outer[len(outer)-1]
			case '"', '\'':
				end := min(jsonlex.NextQuote(text, p.at, c), len(text))
				token, _ = unquote(text[p.at:end])
				p.at = end + 1
			}
		}
		switch {
		case token == "", p.peek() == '(': // a Python class
		case p.accept(':') || p.accept('='):
			secrecy = s.under(outer[len(outer)-1], token)
		default:
			s.addText(token, secrecy, layer)
		}
	}
}

// In reports whether text repeats a secret. A longer text than can be kept never does.
func (s *Secrets) In(text string) bool {
	if len(text) > redact.MaxLen {
		return false
	}
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for length, secrets := range s.byLength {
		for i := 0; i+length <= len(text); i++ {
			if secrets[text[i:i+length]] && (length > shortSecret || !inWord(i-1) && !inWord(i+length)) {
				return true
			}
		}
	}
	return false
}
