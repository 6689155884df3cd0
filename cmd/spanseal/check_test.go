package main

import (
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func init() {
	// spans writes the spans of a sample action to a file: spans whole traces.jsonl.
	scriptCommands["spans"] = func(ts *testscript.TestScript, _ bool, args []string) {
		a := spantest.Action{Execution: "exe", Decision: "dec"}
		spans := map[string][]spantest.Span{
			"whole":     {a.Request(), a.Policy("allow"), a.Tool()},
			"no-call":   {a.Request(), a.Policy("allow")},
			"violation": {a.Request(), a.Policy("block"), a.Tool()},
			"invalid":   {a.Request().With(spantest.Attrs{"requested_action.amount.value": "1,5"}), a.Policy("block")},
			"split":     {a.Request(), a.Policy("allow"), a.Tool().With(spantest.Attrs{"scope.organization_ref": "org_other"})},
			"hostile":   {a.Tool().At(time.Second).With(spantest.Attrs{"tool_call.tool": "\x1b[2Jpay canary@example.com"})},
		}[args[0]]
		request, err := new(ptrace.JSONMarshaler).MarshalTraces(spantest.Traces(spans...))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), append(request, '\n'), 0o600))
	}
}
