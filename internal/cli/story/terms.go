package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/verify"
)

var meanings = map[string]string{
	query.OutcomeChanged:   "A record was altered after it was signed.",
	query.OutcomeUntrusted: "A record was signed with a key that is not trusted.",
	query.OutcomeUnknown:   "The agent was allowed to act or needed no decision, but nobody knows whether it took effect.",
	"violation":            "The agent acted against a policy decision or an approval.",
	"incomplete":           "The evidence does not show whether the action was allowed, or how it ended.",
	"pending":              "The action is waiting for a person's approval. Nothing has run.",
	"denied":               "A policy or a person said no, and nothing ran.",
	"observed":             "The agent used a tool that needs no decision.",
	"completed":            "The action was allowed or approved, and it ran.",
}

// Meaning explains an outcome.
func Meaning(outcome string) string { return meanings[outcome] }

var checks = map[verify.Step]string{
	verify.StepSchema:      "every record is well formed",
	verify.StepHash:        "no record's content was altered",
	verify.StepKey:         "every record was signed with a trusted key",
	verify.StepSignature:   "every signature is genuine",
	verify.StepChain:       "no record is missing between two others",
	verify.StepCheckpoints: "the seals over all earlier records are genuine",
	verify.StepAnchors:     "the records agree with copies of the seals that are kept elsewhere",
	verify.StepTimestamps:  "an outside authority confirms when the records existed",
	verify.StepParents:     "every amended record is still there",
	verify.StepOmissions:   "every removal was declared and signed",
	verify.StepManifest:    "the bundle's list of contents is signed",
	verify.StepFiles:       "the bundle's files are those on that list",
	verify.StepProofs:      "each record is proved to be in the ledger",
	verify.StepArtifacts:   "each attached document is one that a record names",
	verify.StepVersions:    "no stored file was replaced or deleted",
}

// Check says what a step of verification establishes.
func Check(step verify.Step) string { return cmp.Or(checks[step], string(step)) }

const pseudonymTerm = "A pseudonym stands for an e-mail address, which was not kept. The recorder's operator can tell whether it is that of a given person."

var terms = []struct{ word, text string }{
	{"self-reported", "Self-reported: no separate, verified system vouches for this. The agent itself may have reported it."},
	{"fingerprint ", "A fingerprint is kept in place of the values. Equal values have equal fingerprints."},
	{"by default", "By default: taken from the recorder's settings, and not reported for this action."},
	{"read-back", "A read-back is a second look at the other system, to see that the change was made."},
	{"receipt ", "A receipt is the other system's own reference for the change."},
	{"sha256:", "A code that begins with sha256 identifies one exact version of a document."},
	{"[masked:", "Masked: the value looked like a secret or a card number, and was not kept."},
	{"pseudonym:", pseudonymTerm},
	{"catalog", "The catalog is the operator's list of tools, which says what each one needs before it may run."},
	{"telemetry", "Telemetry is what the agent's software reports about its own work."},
}

// Explained is an answer with the meaning of the terms that it is the first to use.
type Explained struct {
	Answer
	Terms []string
}

// WithTerms explains each term where it first stands.
func WithTerms(answers []Answer) []Explained {
	all := make([]Explained, len(answers))
	for i, a := range answers {
		all[i].Answer = a
	}
	for _, term := range terms {
		uses := func(line string) bool { return strings.Contains(line, term.word) }
		if i := slices.IndexFunc(answers, func(a Answer) bool { return slices.ContainsFunc(a.Lines, uses) }); i >= 0 {
			all[i].Terms = append(all[i].Terms, term.text)
		}
	}
	return all
}
