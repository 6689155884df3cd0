package desk

import "github.com/spanseal/spanseal/record"

// Ties returns values that an approval record shares with the actions that it
// belongs to. They mean nothing outside this process.
func Ties(e *record.Event) []uint64 {
	var all []uint64
	for _, t := range ties(e) {
		all = append(all, uint64(t))
	}
	return all
}

// Execution returns the id under which an action and its approvals are found.
func Execution(e *record.Event) string { return executionOf(e) }
