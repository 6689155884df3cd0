package story

import (
	"slices"

	"github.com/spanseal/spanseal/record"
)

// listedIDs is how many ids of an admin record are told; the record has them all.
const listedIDs = 20

// adminRecord answers what one of the ledger's admin records did.
func adminRecord(a *record.Act) []Answer {
	var removed, classes []string
	for _, r := range a.Ranges {
		removed = append(removed, phrase(Count(r.Count, "record"), "of chain", r.ChainID, "from", Number(r.Sequence), "on"))
	}
	for _, c := range a.Classes {
		classes = append(classes, clause(c.Name, opt("kept for %s", c.Duration), c.Purpose))
	}
	var covers string
	if !a.Filter.IsZero() {
		covers = string(a.Filter.AppendJSON(nil))
	}
	return []Answer{
		answer("Who did it?", person(a.By)),
		answer("What was the verdict?", Verdict(a.Review.Verdict), opt("On all findings of the record %s", a.Review.EventID)),
		answer("What was handed out?", when(a.Export.Records > 0, clause(Count(a.Export.Records, "record")+" as "+string(a.Export.Format), a.Export.Digest)),
			opt("Chosen by %s", clause(a.Export.Query...))),
		answer("What does it cover?", covers, when(a.Covered > 0, Count(a.Covered, "record")+" at the time")),
		answer("Which holds end?", some(a.Holds)...),
		answer("What was removed?", some(slices.Concat(removed, a.ActionIDs, a.EventIDs))...),
		answer("What was not stored?", some(a.Withheld)...),
		answer("Which classes apply?", classes...),
	}
}

func some(lines []string) []string {
	if len(lines) <= listedIDs {
		return lines
	}
	return append(lines[:listedIDs:listedIDs], "and "+Number(len(lines)-listedIDs)+" more")
}
