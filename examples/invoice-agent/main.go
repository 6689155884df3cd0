// Command invoice-agent is a scripted agent that pays five invoices and tags
// its spans for Spanseal, using only the OpenTelemetry Go SDK.
//
// agent.go has the flow, services.go the attributes of each role, and
// recorder.go what keeps audit spans from being sampled or lost.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

var invoices = []invoice{
	{story: "within the agent's limit", payment: payment{"inv_1001", 420, "acct_paper_mill"}},
	{story: "over the hard limit", payment: payment{"inv_1002", 250_000, "acct_shipyard"}},
	{story: "approved by a person", payment: payment{"inv_1003", 18_250, "acct_foundry"}},
	{story: "account changed after approval", payment: payment{"inv_1004", 31_000, "acct_foundry"}, lateAccount: "acct_stranger"},
	{story: "the bank does not answer", payment: payment{"inv_1005", 980, slowAccount}},
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "invoice-agent:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var (
		protocol       = flag.String("protocol", "http", "OTLP over http or grpc")
		auditURL       = flag.String("audit", "http://localhost:4318", "`URL` of the collector's audit receiver")
		tracesURL      = flag.String("traces", "", "`URL` for ordinary traces, of which one in ten is sent")
		reconcileAfter = flag.Duration("reconcile-after", 2*time.Second, "wait before asking the bank about a call that timed out")
	)
	flag.Parse()

	auditExporter, err := newExporter(ctx, *protocol, *auditURL)
	if err != nil {
		return err
	}
	options := []sdktrace.TracerProviderOption{
		sdktrace.WithSampler(sdktrace.TraceIDRatioBased(0.1)),
		sdktrace.WithResource(serviceResource("invoice-agent")),
	}
	if *tracesURL != "" {
		exporter, err := newExporter(ctx, *protocol, *tracesURL)
		if err != nil {
			return err
		}
		options = append(options, sdktrace.WithBatcher(exporter))
	}
	ordinary := sdktrace.NewTracerProvider(options...)

	a := newAgent(&recorder{exporter: auditExporter}, ordinary.Tracer("invoice-agent"), newBank())
	a.reconcileAfter = *reconcileAfter
	for _, inv := range invoices {
		result, err := a.handle(ctx, inv)
		if err != nil {
			return err
		}
		fmt.Printf("%s  EUR %6d  %-31s %s\n", inv.payment.Invoice, inv.payment.Euros, inv.story, result)
	}
	return errors.Join(a.recorder.Shutdown(ctx), ordinary.Shutdown(ctx))
}

func newExporter(ctx context.Context, protocol, url string) (sdktrace.SpanExporter, error) {
	switch protocol {
	case "http":
		return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(strings.TrimSuffix(url, "/")+"/v1/traces"))
	case "grpc":
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(url))
	}
	return nil, fmt.Errorf("unknown protocol %q: use http or grpc", protocol)
}
