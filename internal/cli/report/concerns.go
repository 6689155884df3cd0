package report

import (
	"slices"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// concern is a kind of action that someone should look at.
type concern struct {
	Title, Class string
	// Command lists all of them.
	Command string
	Total   int
	part[story.Brief]
}

// addConcerns takes each line from its row, so that a mark on one is on the other.
func (p *page) addConcerns(t *tally, flawed []query.History, flaws int) {
	changed := concern{Title: "Records that cannot be trusted", Class: query.OutcomeChanged, Command: "spanseal verify --keys REGISTRY LEDGER", Total: flaws}
	changed.More = flaws
	for _, history := range head(flawed, shownLines).Shown {
		changed.Shown = append(changed.Shown, *p.listed[history.Latest.Claims.EventID])
		changed.More = max(0, changed.More-len(history.Flaws()))
	}
	first := []concern{changed, p.concern("Violations", "violation", typeHint(p.Filter, record.EventTypeActionViolation), &t.violations, "")}
	for _, code := range attentionCodes() {
		first = append(first, p.concern(story.Title(code), "attention", findingHint(p.Filter, code), t.byFinding[code], story.Explain(code)))
	}
	p.Concerns = concerns(first...)
	p.Unresolved = concerns(
		p.concern("Result unknown", query.OutcomeUnknown, unknownHint(p.Filter), &t.unknown, ""),
		p.concern("Waiting for approval", "pending", typeHint(p.Filter, record.EventTypeActionPending), &t.pending, ""))
}

// concern tells the head of a list. A remark, if given, replaces that of each sound action.
func (p *page) concern(title, class, flags string, list *shortlist, remark string) concern {
	if list.closed > 0 {
		flags = "--review open " + flags
	}
	c := concern{Title: title, Class: class, Command: "spanseal find LEDGER " + flags, Total: list.total}
	for _, kept := range head(list.trim(), shownByConcern).Shown {
		b := *p.listed[kept.entry.Claims.EventID]
		if remark != "" && !b.Flawed() {
			b.Remark = remark
		}
		c.Shown = append(c.Shown, b)
	}
	c.More = c.Total - len(c.Shown)
	return c
}

func concerns(all ...concern) []concern {
	return slices.DeleteFunc(all, func(c concern) bool { return c.Total == 0 })
}
