package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/check"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/redact"
)

type checkFlags struct {
	config, processor           string
	defaults, set, allowMissing []string
	json, suggest               bool
}

func newCheck() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Show the actions in captured telemetry, and what their records would lack",
		Long: `Check reads traces and logs, and shows the actions that audit_event would record,
what each lacks, and the attribute or default that would supply it. It needs no
collector and no keys, and writes no file.

A FILE has OTLP requests in JSON or protobuf, or a trace from Tempo or Grafana,
and may be gzipped. A FILE of - is standard input.

Exit status:
  0  there are actions, and none lacks a field or has a fault
  1  no action was found, or one lacks a field, is a violation, has a value that
     does not fit or an unknown attribute, or is split across organizations
  2  wrong call, or a file cannot be read`,
		Example: `  spanseal check traces.jsonl logs.jsonl
  spanseal check --config config/default.yaml traces.jsonl
  spanseal check --suggest traces.jsonl > tools.yaml
  spanseal check --default scope.organization_ref=org_example --allow-missing policy traces.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.StringVar(&flags.config, "config", "", "take defaults, agents, tools, dialects and clock_skew from audit_event in this collector configuration `FILE`")
	f.StringVar(&flags.processor, "processor", "", "`NAME` of the processor, if the configuration has several")
	f.StringArrayVar(&flags.defaults, "default", nil, "a default as `NAME=VALUE`; can be repeated")
	f.StringArrayVar(&flags.set, "set", nil, "another setting as `NAME=VALUE`, as in dialects.opa.verdict=result; can be repeated")
	f.StringSliceVar(&flags.allowMissing, "allow-missing", nil, "`FIELDS` or groups of fields, as in policy, whose absence does not fail the check")
	f.BoolVar(&flags.json, "json", false, "print the result as JSON")
	f.BoolVar(&flags.suggest, "suggest", false, "print a first catalog of the tools, from the names and types of their arguments and results")
	cmd.MarkFlagsMutuallyExclusive("json", "suggest")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, files []string) error {
	config, err := f.load(cmd.Context())
	if err != nil {
		return err
	}
	// Under a known key, what is shown in place of a secret could be guessed at.
	var secret [32]byte
	rand.Read(secret[:])
	if f.suggest {
		config.Survey = catalog.NewSurvey(redact.NewKey(secret))
	}
	checker, err := check.New(config, redact.NewKey(secret))
	if err != nil {
		return err
	}
	for _, name := range files {
		if err := checkFile(cmd, checker, name); err != nil {
			return err
		}
	}
	if f.suggest {
		return printSuggestion(cmd, config.Survey)
	}
	report, err := checker.Report(f.allowMissing)
	if err != nil {
		return err
	}
	if f.json {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		err = printCheck(newPrinter(cmd.OutOrStdout()), report)
	}
	if err == nil && !report.Passed {
		return exitStatus(1)
	}
	return err
}

func (f *checkFlags) load(ctx context.Context) (check.Config, error) {
	config := check.NewDefaultConfig()
	if i := slices.IndexFunc(f.allowMissing, func(name string) bool { return !check.IsField(name) }); i >= 0 {
		return config, withHint(fmt.Errorf("--allow-missing: a record has no field %q", f.allowMissing[i]), "name a field as check lists it, or a group such as policy")
	}
	if f.config != "" {
		text, err := os.ReadFile(f.config)
		if err != nil {
			return config, err
		}
		if err := config.Merge(ctx, text, f.processor); err != nil {
			return config, fmt.Errorf("%s: %w", f.config, err)
		}
	} else if f.processor != "" {
		return config, fmt.Errorf("--processor %s needs --config", f.processor)
	}
	for _, setting := range f.set {
		if err := config.Set(ctx, setting); err != nil {
			return config, fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	for _, setting := range f.defaults {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return config, fmt.Errorf("--default %s: expected NAME=VALUE", setting)
		}
		name = strings.TrimPrefix(strings.TrimSpace(name), ingest.Prefix)
		delete(config.Defaults, ingest.Prefix+name)
		config.Defaults[name] = value
	}
	return config, nil
}

func checkFile(cmd *cobra.Command, checker *check.Checker, name string) error {
	input := cmd.InOrStdin()
	if name != "-" {
		file, err := openFile(cmd.Context(), name)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	if err := checker.Read(cmd.Context(), input); err != nil {
		return withHint(fmt.Errorf("%s: %w", name, err), "check reads OTLP in JSON or protobuf and traces from Tempo, plain or gzipped")
	}
	return nil
}

func printSuggestion(cmd *cobra.Command, survey *catalog.Survey) error {
	text := survey.Suggest()
	if text == "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "No span is a tool call, so there is no catalog to suggest.")
		return exitStatus(1)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

func printCheck(out *printer, r *check.Report) error {
	failed := 0
	for i := range r.Actions {
		a := &r.Actions[i]
		if !a.Passed {
			failed++
		}
		printCheckedAction(out, a, i > 0 && slices.Equal(a.Missing, r.Actions[i-1].Missing))
	}
	printGaps(out, r.Gaps)
	for _, split := range r.Splits {
		names := slices.Clone(split.Organizations)
		names[0] = cmp.Or(names[0], "(none)")
		out.line("Execution %s is split across organizations, so its spans are not joined: %s", split.ExecutionID, strings.Join(names, ", "))
	}
	if len(r.Splits) > 0 {
		out.line("Give every span of an execution, or its resource, the same %sscope.organization_ref.", ingest.Prefix)
		out.line("")
	}
	printUnread(out, r.Unread)
	out.line("Spans: %d, log records: %d, actions: %d, failing the check: %d", r.Spans, r.Logs, len(r.Actions), failed)
	if len(r.Actions) == 0 {
		out.line("No span has a decision_id or a call_id, or is a tool call of a known framework.")
	}
	return out.err
}

func printUnread(out *printer, sources []ingest.Source) {
	for _, source := range sources {
		out.line("Spans of scope %s look like tools, but nothing is recorded of service %s.", cmp.Or(source.Scope, "(none)"), cmp.Or(source.Service, "(none)"))
	}
	if len(sources) > 0 {
		out.line("If tools ran and dialects does not leave them out, use another instrumentation, or give their spans a call_id.")
		out.line("")
	}
}

func printCheckedAction(out *printer, a *check.Action, sameGaps bool) {
	title := fmt.Sprintf("%s: %s, execution %s", strings.TrimPrefix(string(a.EventType), "agent.action."), cmp.Or(a.Action, "(unnamed action)"), cmp.Or(a.ExecutionID, "(none)"))
	if a.DecisionID != "" {
		title += ", decision " + a.DecisionID
	}
	out.line("%s", title)
	for _, call := range a.Calls {
		out.line("  call %s: %s, %s", call.CallID, call.Tool, call.Status)
	}
	switch s := a.NotShown; {
	case s == nil:
	case s.Setting != "":
		out.line("  the telemetry does not show how the call ended: %s", s.Setting)
	case s.Scope != "":
		out.line("  the telemetry does not show how the call ended, and no switch of %s mends that; set %stool_call.status on the tool's span", s.Scope, ingest.Prefix)
	default:
		out.line("  the telemetry does not show how the call ended: turn on content capture, or set %stool_call.status on the tool's span", ingest.Prefix)
	}
	if len(a.Calls) == 0 && strings.HasSuffix(string(a.EventType), "incomplete") {
		out.line("  no call: send the tool's span with a call_id and the action's ids, or %sexecution.status not_started", ingest.Prefix)
	}
	for _, finding := range a.Findings {
		out.line("  finding: %s", strings.TrimSpace(string(finding.Code)+" "+finding.Path))
		out.line("    %s", story.Explain(finding.Code))
	}
	if len(a.Defaulted) > 0 {
		out.line("  from defaults, not observed: %s", strings.Join(a.Defaulted, ", "))
	}
	switch {
	case len(a.Missing) == 0:
		out.line("  lacks nothing")
	case sameGaps:
		out.line("  lacks the same as the action before")
	default:
		out.line("  lacks %s", strings.Join(a.Missing, ", "))
	}
	out.line("")
}

func printGaps(out *printer, gaps []check.Gap) {
	width := 0
	for _, gap := range gaps {
		width = max(width, len(gap.Field))
	}
	for i, gap := range gaps {
		if i == 0 || gap.Span != gaps[i-1].Span {
			out.line("On %s:", gap.Span)
		}
		line := fmt.Sprintf("  %-*s  set %s", width, gap.Field, gap.Attribute)
		if gap.Default != "" {
			line += ", or the default " + gap.Default
		}
		if gap.Allowed {
			line += " (allowed to be missing)"
		}
		if out.line("%s", line); i == len(gaps)-1 {
			out.line("")
		}
	}
}
