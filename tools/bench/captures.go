package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/load"
)

// captures repeats the recorded requests under dir, batched as they were.
func captures(dir string, repetitions int) (iter.Seq[load.Request], error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*.jsonl")) // the pattern is well formed
	if len(files) == 0 {
		return nil, fmt.Errorf("no captures in %s", dir)
	}
	var requests []load.Request
	for n := range repetitions {
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			// A run's spans and logs are in two files.
			run, logs := strings.CutSuffix(strings.TrimSuffix(file, ".jsonl"), ".logs")
			r := replay(fmt.Sprint(run, n))
			rewrite := r.traces
			if logs {
				rewrite = r.logs
			}
			for line := range bytes.Lines(text) {
				body, err := rewrite(line)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", file, err)
				}
				requests = append(requests, load.Request{Body: body, Logs: logs})
			}
		}
	}
	return slices.Values(requests), nil
}

// replay names one repetition of a run. It has trace and span ids of its own,
// and an organization of its own, which keeps its call and session ids apart
// whatever attributes a framework puts them in.
type replay string

func (r replay) fresh(id []byte) []byte {
	if !slices.ContainsFunc(id, func(b byte) bool { return b != 0 }) {
		return id
	}
	sum := sha256.Sum256(append([]byte(r), id...))
	return sum[:len(id)]
}

func (r replay) trace(id pcommon.TraceID) pcommon.TraceID { return pcommon.TraceID(r.fresh(id[:])) }
func (r replay) span(id pcommon.SpanID) pcommon.SpanID    { return pcommon.SpanID(r.fresh(id[:])) }

func (r replay) organize(resource pcommon.Resource) {
	resource.Attributes().PutStr("agent_audit.scope.organization_ref", fmt.Sprintf("org_%.8x", sha256.Sum256([]byte(r))))
}

func (r replay) traces(line []byte) ([]byte, error) {
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
	if err != nil {
		return nil, err
	}
	for _, resource := range traces.ResourceSpans().All() {
		r.organize(resource.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			for _, s := range scope.Spans().All() {
				s.SetTraceID(r.trace(s.TraceID()))
				s.SetSpanID(r.span(s.SpanID()))
				s.SetParentSpanID(r.span(s.ParentSpanID()))
			}
		}
	}
	return new(ptrace.ProtoMarshaler).MarshalTraces(traces)
}

func (r replay) logs(line []byte) ([]byte, error) {
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(line)
	if err != nil {
		return nil, err
	}
	for _, resource := range logs.ResourceLogs().All() {
		r.organize(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, l := range scope.LogRecords().All() {
				l.SetTraceID(r.trace(l.TraceID()))
				l.SetSpanID(r.span(l.SpanID()))
			}
		}
	}
	return new(plog.ProtoMarshaler).MarshalLogs(logs)
}
