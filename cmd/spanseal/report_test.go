package main

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// hintedConcern is a part of a report: its title, its number of actions, and the command that lists them.
var hintedConcern = regexp.MustCompile(`(?s)</span>([\w ]+) <span class="quiet">(\d+)</span></h3>.*?With a terminal</summary><code[^>]*>(spanseal find [^<]*)</code>`)

func TestReportsHintsListWhatItCounts(t *testing.T) {
	const odd = `o'brien  $HOME "x" \ é`
	s := ledgertest.New(t, t.TempDir())
	var events []record.Event
	for n := range 60 {
		e := []func(int) record.Event{querytest.Violation, querytest.Unapproved, querytest.TimedOut}[n%3](n)
		if n < 42 {
			e.Actors.Requester.ID = odd
		}
		if n < 21 {
			e.Findings = append(e.Findings, record.Finding{Code: record.FindingCodeLateEvidence})
		}
		events = append(events, e)
	}
	s.Write(t, events...)
	for name, filters := range map[string][]string{
		"an actor":  {"--actor", odd, "--since", "2020-01-01"},
		"types":     {"--type", "violation,incomplete,completed", "--actor", odd},
		"a finding": {"--finding", "late_evidence"},
		"findings":  {"--finding", "late_evidence,approval_not_seen"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "report.html")
			out, err := exec.CommandContext(t.Context(), "spanseal", append([]string{
				"report", s.Ledger, "--keys", filepath.Join(s.Keys, keys.RegistryFile), "--anchors", s.Anchors, "-o", file,
			}, filters...)...).CombinedOutput()
			require.NoError(t, err, "%s", out)
			page, err := os.ReadFile(file)
			require.NoError(t, err)
			concerns := hintedConcern.FindAllStringSubmatch(string(page), -1)
			require.Len(t, concerns, 4)
			for _, concern := range concerns {
				hint := strings.Replace(html.UnescapeString(concern[3]), "LEDGER", s.Ledger, 1)
				t.Run(concern[1], func(t *testing.T) {
					if _, err := exec.LookPath("jq"); err != nil && strings.Contains(hint, "| jq") {
						t.Skip("jq is not installed")
					}
					out, err := exec.CommandContext(t.Context(), "sh", "-c", hint+" | grep -c evt_").Output()
					require.NoError(t, err, hint)
					assert.Equal(t, concern[2], strings.TrimSpace(string(out)), hint)
				})
			}
		})
	}
}
