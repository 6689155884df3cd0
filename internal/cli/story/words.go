package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/record"
)

// Number writes a count with its thousands set apart.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes a number with its noun: 1 action, 2 actions.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// clause joins the parts that are not empty with commas, and makes every
// character visible. All text of a record goes through it or through phrase.
func clause(parts ...string) string { return join(", ", parts) }

// phrase is clause with spaces.
func phrase(parts ...string) string { return join(" ", parts) }

func join(separator string, parts []string) string {
	kept := append(make([]string, 0, 8), parts...) // So few stay on the stack.
	return termtext.Safe(strings.Join(slices.DeleteFunc(kept, func(s string) bool { return s == "" }), separator))
}

// opt formats a value, unless it is absent.
func opt[T ~string](format string, value T) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// short cuts a digest to what the eye can compare.
func short(digest string) string {
	if kind, digits, ok := strings.Cut(digest, ":"); ok && len(digits) > 12 {
		return cmp.Or(when(kind != "sha256", "fingerprint "), "sha256:") + digits[:12] + "…"
	}
	return digest
}

// clock writes a record's time to the second.
func clock(text string) string {
	at, err := record.ParseTime(text)
	if err != nil {
		return ""
	}
	return at.Format("2006-01-02 15:04:05")
}

func actor(a record.Actor) string {
	if a.ID == "" {
		return ""
	}
	return phrase(a.ID, opt("(%s)", a.Type))
}

// pairs quotes the values, so that none can pass for a further pair.
func pairs(parameters map[string]string) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		all = append(all, name+" = "+strconv.Quote(parameters[name]))
	}
	return clause(all...)
}
