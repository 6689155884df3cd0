package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// A hint is the flags with which 'spanseal find' lists the chosen actions of one
// concern. A flag that is given twice takes either value, so the concern's own
// value replaces those of the filter.

func typeHint(f ledger.Filter, kind record.EventType) string {
	f.Types = []record.EventType{kind}
	return strings.Join(flagsOf(&f), " ")
}

func findingHint(f ledger.Filter, code record.FindingCode) string {
	if len(f.Findings) > 0 && !slices.Contains(f.Findings, code) {
		return jqHint(&f, `any(.audit_event.findings[]; .code == "`+string(code)+`")`)
	}
	f.Findings = []record.FindingCode{code}
	return strings.Join(flagsOf(&f), " ")
}

func unknownHint(f ledger.Filter) string {
	return jqHint(&f, `.audit_event | any(.tool_calls[]; .status == "unknown" and .status_basis != "not_shown") or `+
		`(.execution.status == "unknown" and all(.tool_calls[]; .status_basis != "not_shown"))`)
}

// jqHint is for a condition that no flag can add.
func jqHint(f *ledger.Filter, condition string) string {
	return strings.Join(append(flagsOf(f), "--format json | jq -c", shellWord("select("+condition+")")), " ")
}

func flagsOf(f *ledger.Filter) (words []string) {
	for _, term := range f.Terms() {
		for _, value := range term.Values {
			if term.Name == "type" {
				value = strings.TrimPrefix(value, "agent.action.")
			}
			words = append(words, "--"+term.Name, shellWord(value))
		}
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w.,:/+-]+$`)

// shellWord quotes a value for a POSIX shell. A character that cannot be seen
// is shown as its escape, and must be typed by hand.
func shellWord(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(termtext.Safe(value), "'", `'\''`) + "'"
}
