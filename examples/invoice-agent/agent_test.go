package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

// newTestAgent returns an agent whose ordinary traces are never sampled.
func newTestAgent(exporter sdktrace.SpanExporter) (*agent, *bank) {
	b := newBank()
	unsampled := sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.NeverSample()))
	return newAgent(&recorder{exporter: exporter}, unsampled.Tracer("test"), b), b
}

// collector is an exporter that asks before it acknowledges.
type collector struct {
	tracetest.InMemoryExporter
	ask func() error
}

func (c *collector) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if err := c.ask(); err != nil {
		return err
	}
	return c.InMemoryExporter.ExportSpans(ctx, spans)
}

func (c *collector) names() (names []string) {
	for _, span := range c.GetSpans() {
		names = append(names, span.Name)
	}
	return names
}

func TestAuditSpansBypassSampling(t *testing.T) {
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	t.Setenv("OTEL_ATTRIBUTE_COUNT_LIMIT", "3")
	want := map[string]struct {
		paidTo string
		spans  []string
	}{
		"inv_1001": {"acct_paper_mill", []string{"bank.transfer", "outcome"}},
		"inv_1002": {"", nil},
		"inv_1003": {"acct_foundry", []string{"approve payment", "bank.transfer", "outcome"}},
		"inv_1004": {"acct_stranger", []string{"approve payment", "bank.transfer", "outcome"}},
		"inv_1005": {slowAccount, []string{"bank.transfer", "bank.statement", "outcome"}},
	}
	for _, inv := range invoices {
		t.Run(inv.story, func(t *testing.T) {
			c := &collector{ask: func() error { return nil }}
			a, bank := newTestAgent(c)
			_, err := a.handle(t.Context(), inv)
			require.NoError(t, err)

			id := inv.payment.Invoice
			assert.Equal(t, want[id].paidTo, bank.booked[id].Account)
			assert.Equal(t, append([]string{"request payment", "evaluate policy"}, want[id].spans...), c.names())
			for _, span := range c.GetSpans() {
				assert.Zero(t, span.DroppedAttributes, span.Name)
			}
		})
	}
}

func TestAuthorityIsAcknowledgedBeforeMoneyMoves(t *testing.T) {
	c := &collector{}
	a, bank := newTestAgent(c)
	var paidAtExport []int
	c.ask = func() error {
		paidAtExport = append(paidAtExport, len(bank.booked))
		return nil
	}
	_, err := a.handle(t.Context(), invoices[2])
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, paidAtExport)
}

func TestDoesNotActWithoutAcknowledgement(t *testing.T) {
	answers := map[string]http.HandlerFunc{
		"asked to retry": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"rejected":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"no answer": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	}
	for name, answer := range answers {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(answer)
			defer server.Close()
			exporter, err := newExporter(t.Context(), "http", server.URL)
			require.NoError(t, err)
			a, bank := newTestAgent(exporter)
			a.ackTimeout = 100 * time.Millisecond

			_, err = a.handle(t.Context(), invoices[0])
			assert.ErrorContains(t, err, "inv_1001 was not paid")
			assert.Empty(t, bank.booked)
		})
	}
}

func TestRefusedSpansAreSentAgain(t *testing.T) {
	c := &collector{ask: func() error { return errors.New("disk full") }}
	a, _ := newTestAgent(c)
	_, err := a.handle(t.Context(), invoices[0])
	require.Error(t, err)

	c.ask = func() error { return nil }
	require.NoError(t, a.flush(t.Context()))
	require.Equal(t, []string{"request payment", "evaluate policy", "bank.transfer"}, c.names())
	assert.Contains(t, c.GetSpans()[2].Attributes, audit("tool_call.status", "not_started"))
}
