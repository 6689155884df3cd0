package assemble_test

import (
	"testing"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func BenchmarkAction(bench *testing.B) {
	outcome := a.Outcome(attrs{"execution.business_outcome": "achieved"})
	for name, sent := range map[string]spans{"allowed": {request, allow, tool, outcome}, "approved": {request, ask, approved, tool, outcome}} {
		bench.Run(name, func(bench *testing.B) {
			settings, facts, context := readAll(bench, spantest.Traces(sent...))
			action := settings.Group(facts)[0]
			bench.ReportAllocs()
			for bench.Loop() {
				settings.Action(action, action.Context(context))
			}
		})
	}
}
