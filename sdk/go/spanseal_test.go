package spanseal_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	spanseal "github.com/spanseal/spanseal/sdk/go"
	"github.com/spanseal/spanseal/sdk/go/attr"
)

var (
	rules   = spanseal.Policy{ID: "p", Version: "1"}
	allowed = spanseal.Call{Tool: "pay", Arguments: map[string]int{"amount": 1}, Decision: rules.Allow()}
)

// collector refuses everything while it is down, and always the tool "poison".
type collector struct {
	tracetest.InMemoryExporter
	down atomic.Bool
}

func (c *collector) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if c.down.Load() || slices.ContainsFunc(spans, func(s sdktrace.ReadOnlySpan) bool { return s.Name() == "poison" }) {
		return errors.New("refused")
	}
	return c.InMemoryExporter.ExportSpans(ctx, spans)
}

func (*collector) Shutdown(context.Context) error { return nil }

func (c *collector) values(name attribute.Key) (values []string) {
	for _, span := range c.GetSpans() {
		if value, ok := new(attribute.NewSet(span.Attributes...)).Value(name); ok {
			values = append(values, value.AsString())
		}
	}
	return values
}

func setUp(t *testing.T, settings spanseal.Settings) (*spanseal.Audit, *collector) {
	c := new(collector)
	settings.Exporter = c
	audit, err := spanseal.New(t.Context(), settings)
	require.NoError(t, err)
	t.Cleanup(func() { _ = audit.Shutdown(t.Context()) })
	return audit, c
}

// try runs a tool that returns err.
func try(ctx context.Context, audit *spanseal.Audit, call spanseal.Call, err error) (ran bool, _ error) {
	return spanseal.Do(ctx, audit, call, func(context.Context, *spanseal.Action) (bool, error) { return true, err })
}

func TestHowACallEnds(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"success":              {nil, "succeeded"},
		"an error":             {errors.New("no such order"), "failed"},
		"a refused connection": {&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, "failed"},
		"a lost connection":    {&net.OpError{Op: "read", Err: syscall.ECONNRESET}, "unknown"},
		"a cut answer":         {fmt.Errorf("bank: %w", io.ErrUnexpectedEOF), "unknown"},
		"a timeout":            {fmt.Errorf("bank: %w", context.DeadlineExceeded), "unknown"},
		"a cancellation":       {context.Canceled, "unknown"},
		"a timeout over gRPC":  {status.Error(codes.DeadlineExceeded, ""), "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			audit, sent := setUp(t, spanseal.Settings{})
			_, err := try(t.Context(), audit, allowed, c.err)
			assert.Equal(t, c.err, err)
			require.NoError(t, audit.Flush(t.Context()))
			assert.Equal(t, []string{c.want}, sent.values(attr.ToolCallStatus))
		})
	}
}

func TestAPanicIsUnknownAndShutdownSendsIt(t *testing.T) {
	audit, sent := setUp(t, spanseal.Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	assert.Panics(t, func() {
		_, _ = spanseal.Do(ctx, audit, allowed, func(context.Context, *spanseal.Action) (bool, error) { panic("bug") })
	})
	cancel()
	require.NoError(t, audit.Shutdown(ctx))
	assert.Equal(t, []string{"unknown"}, sent.values(attr.ToolCallStatus))
	_, err := try(t.Context(), audit, allowed, nil)
	assert.ErrorIs(t, err, spanseal.ErrNotRecorded)
}

func TestNothingRunsWithoutAnAcknowledgementAndTheBufferIsBounded(t *testing.T) {
	audit, sent := setUp(t, spanseal.Settings{Timeout: 20 * time.Millisecond, MaxBuffer: 10_000})
	sent.down.Store(true)
	ran, err := try(t.Context(), audit, allowed, nil)
	assert.False(t, ran)
	assert.ErrorIs(t, err, spanseal.ErrNotRecorded)

	hasty := allowed
	hasty.NoWait = true
	ran, _ = try(t.Context(), audit, hasty, nil)
	assert.True(t, ran)
	ran, err = try(t.Context(), audit, hasty, nil)
	assert.False(t, ran)
	assert.ErrorContains(t, err, "buffer is full")

	sent.down.Store(false)
	require.Eventually(t, func() bool { return audit.Flush(t.Context()) == nil }, time.Minute, time.Millisecond)
	assert.ElementsMatch(t, []string{"not_started", "succeeded"}, sent.values(attr.ToolCallStatus))
}

func TestABadSpanHoldsBackNoOther(t *testing.T) {
	audit, _ := setUp(t, spanseal.Settings{Timeout: 3 * time.Second})
	poison := allowed
	poison.Tool = "poison"
	for _, call := range []spanseal.Call{poison, allowed, allowed} {
		ran, err := try(t.Context(), audit, call, nil)
		assert.True(t, ran, err)
	}
}

func TestOnlyWhatIsAllowedOrApprovedRuns(t *testing.T) {
	audit, _ := setUp(t, spanseal.Settings{})
	call := allowed
	call.Decision = rules.RequireApproval("finance")
	_, err := try(t.Context(), audit, call, nil)
	var pending *spanseal.PendingError
	require.ErrorAs(t, err, &pending)
	_, err = audit.Answer(t.Context(), pending.Request, true, spanseal.Reviewer{ID: "intern"})
	assert.ErrorContains(t, err, "lacks the role finance")
	yes, err := audit.Answer(t.Context(), pending.Request, true, spanseal.Reviewer{ID: "cfo", Roles: []string{"finance"}})
	require.NoError(t, err)

	for want, call := range map[string]spanseal.Call{
		"blocked":           {Tool: "pay", Decision: rules.Block()},
		"no decision":       {Tool: "pay"},
		"approval_mismatch": {Tool: "pay", Arguments: map[string]int{"amount": 9000}, Answer: yes},
		"approval_rejected": {Tool: "pay", Arguments: call.Arguments, Answer: &spanseal.Answer{Request: pending.Request}},
	} {
		ran, err := try(t.Context(), audit, call, nil)
		assert.False(t, ran)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheToolsOwnSpanIsJoined(t *testing.T) {
	audit, _ := setUp(t, spanseal.Settings{})
	for tool, joined := range map[string]bool{"pay": true, "close_ticket": false} {
		ctx, span := sdktrace.NewTracerProvider().Tracer("framework").Start(t.Context(), "execute_tool")
		span.SetAttributes(attribute.String("gen_ai.tool.name", tool))
		_, err := try(ctx, audit, allowed, nil)
		require.NoError(t, err)
		assert.Equal(t, joined, slices.Contains(span.(sdktrace.ReadOnlySpan).Attributes(), attribute.String(attr.ToolCallStatus, "succeeded")))
	}
}

func TestNoSettingSamplesOrCutsASpan(t *testing.T) {
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	t.Setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "3")
	audit, sent := setUp(t, spanseal.Settings{})
	_, err := try(t.Context(), audit, allowed, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{`{"amount":1}`}, sent.values(attr.PolicyArguments))
}
