package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

type findCommand struct {
	filters filterFlags
	keys    keysFlag
	format  format
	all     bool
}

func newFind() *cobra.Command {
	var f findCommand
	cmd := &cobra.Command{
		Use:   "find LEDGER",
		Short: "List the latest record of each action",
		Long: `Find lists the actions whose latest record meets every filter, in the order of
the ledger. A filter that is given twice takes either value. LEDGER may be a
bundle. Find marks a record that was changed after signing; with --keys it
checks signatures too.

The exit status is 1 if nothing is found, and 2 if a record cannot be trusted.`,
		Example: `  spanseal find data/ledger --type violation --since 7d
  spanseal find data/ledger --resource inv_1042 --all --format json`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.filters.addForReading(cmd)
	f.keys.add(cmd, optional)
	f.format.add(cmd)
	cmd.Flags().BoolVar(&f.all, "all", false, "also list amended records, approvals and the ledger's admin records")
	return cmd
}

func (f *findCommand) run(cmd *cobra.Command, args []string) error {
	filter, err := f.filters.filter()
	if err != nil {
		return err
	}
	from, err := openChecked(cmd, args[0], &f.keys)
	if err != nil {
		return err
	}
	defer from.close()
	choose := from.Latest
	if f.all {
		choose = from.All
	}
	out := newRowWriter(cmd.OutOrStdout(), f.format, recordLayout)
	for entry, err := range choose(cmd.Context(), filter) {
		if err == nil {
			err = out.write(entry)
		}
		if err != nil {
			return cmp.Or(err, out.flush())
		}
	}
	if err := out.flush(); err != nil {
		return err
	} else if out.rows == 0 {
		return from.nothingFound(&filter)
	}
	return from.finish()
}

var recordLayout = layout[ledger.Entry]{
	tableHeader: []string{"OCCURRED (UTC)", "OUTCOME", "ACTION", "RESOURCE", "DECISION", "RESULT", "EVENT", "FINDINGS"},
	tableRow: func(entry ledger.Entry) []string {
		e := &entry.Record.AuditEvent
		b := story.Sketch(&entry)
		return []string{b.At.Format(time.DateTime), b.Outcome, b.Action, b.Resource, b.Decision, string(e.Execution.Status), e.EventID, findingCodes(e)}
	},
	csvHeader: []string{
		"occurred_at", "recorded_at", "event_type", "organization", "requester", "agent", "action", "resource_type", "resource_id",
		"amount", "currency", "policy_id", "policy_version", "policy_decision", "approval_decision", "reviewer", "tools", "call_ids",
		"receipts", "status", "business_outcome", "findings", "missing", "execution_id", "decision_id", "event_id", "amends",
		"chain_id", "sequence", "policy_attestation", "approval_attestation", "defaulted", "flaw",
	},
	csvRow: recordCells,
	json:   recordJSON,
}

// recordJSON wraps a flawed record, so that no program takes it for a sound one.
func recordJSON(entry ledger.Entry) ([]byte, error) {
	if entry.Flaw != "" {
		return fmt.Appendf(nil, `{"flaw":%q,"record":%s}`, entry.Flaw, bytes.TrimSpace(entry.Bytes)), nil
	}
	return bytes.TrimSpace(entry.Bytes), nil
}

func recordCells(entry ledger.Entry) []string {
	e := &entry.Record.AuditEvent
	var tools, calls, receipts []string
	for i := range e.ToolCalls {
		call := &e.ToolCalls[i]
		tools, calls = append(tools, call.Tool), append(calls, call.CallID)
		for _, effect := range call.DownstreamEffects {
			receipts = append(receipts, effect.ReceiptRef)
		}
	}
	list := func(items []string) string { return strings.Join(items, " ") }
	r, p := &e.RequestedAction, &e.Policy
	kind := string(e.EventType)
	if entry.Flaw != "" {
		kind = story.OutcomeOf(&entry)
	}
	return []string{
		e.OccurredAt, e.RecordedAt, kind, e.Scope.OrganizationRef, e.Actors.Requester.ID, e.Actors.Agent.ID,
		r.Action, r.Resource.Type, r.Resource.ID, r.Amount.Value, r.Amount.Currency, p.PolicyID, p.PolicyVersion, string(p.Decision),
		string(e.Approval.Decision), e.Approval.Reviewer.ID, list(tools), list(calls), list(receipts),
		string(e.Execution.Status), string(e.Execution.BusinessOutcome), findingCodes(e), list(e.Missing),
		e.Correlation.ExecutionID, p.DecisionID, e.EventID, list(e.Replaces()), entry.Claims.ChainID, strconv.FormatInt(e.Sequence, 10),
		string(e.PolicyAttestation()), string(e.ApprovalAttestation(&e.Approval)), list(e.Defaulted), entry.Flaw,
	}
}

func findingCodes(e *record.Event) string {
	codes := make([]string, len(e.Findings))
	for i, finding := range e.Findings {
		codes[i] = string(finding.Code)
	}
	return strings.Join(slices.Compact(codes), " ")
}
