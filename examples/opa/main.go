// Command opa is an agent that asks Open Policy Agent before each tool call.
// It never reports a decision itself: Spanseal takes those from OPA's own log.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func main() {
	collector := flag.String("collector", "localhost:4318", "`address` of the collector's OTLP/HTTP receiver")
	opa := flag.String("opa", "localhost:8181", "`address` of OPA")
	flag.Parse()
	if err := run(context.Background(), *collector, *opa); err != nil {
		log.Fatal(err)
	}
}

// call is a tool call, in the form in which the policy gets it as input.
type call struct {
	ExecutionID string  `json:"execution_id"`
	CallID      string  `json:"call_id"`
	Tool        string  `json:"tool"`
	Arguments   payment `json:"arguments"`
}

type payment struct {
	Invoice string `json:"invoice"`
	Amount  int    `json:"amount"`
	Account string `json:"account"`
}

func run(ctx context.Context, collector, opa string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpoint(collector), otlptracehttp.WithInsecure())
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithResource(resource.NewSchemaless(
			attribute.String("service.name", "payment-agent"),
			attribute.String("deployment.environment.name", "development"),
			attribute.String("agent_audit.actors.accountable_owner.id", "role_head_of_payables"),
			attribute.String("agent_audit.requested_action.purpose", "invoice_payment"),
			attribute.String("agent_audit.requested_action.data_boundary_ref", "eu_finance"),
			attribute.String("agent_audit.privacy.classification", "confidential"),
			attribute.String("agent_audit.privacy.access_policy_ref", "audit_readers"),
		)))
	defer func() { err = errors.Join(err, provider.ForceFlush(ctx), provider.Shutdown(ctx)) }()
	tracer := provider.Tracer("payment-agent")

	ctx, span := tracer.Start(ctx, "invoke_agent payment-agent", trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "invoke_agent"),
		attribute.String("gen_ai.agent.name", "payment-agent"),
		attribute.String("gen_ai.agent.version", "1.0.0"),
		attribute.String("user.id", "usr_4821"),
	))
	defer span.End()

	execution := "exe_" + rand.Text()
	for _, c := range []call{
		{execution, "call_1", "pay_invoice", payment{"inv_00412", 1250, "DE02120300000000202051"}},
		{execution, "call_2", "pay_invoice", payment{"inv_00413", 48000, "DE02120300000000202051"}},
	} {
		allowed, err := ask(ctx, tracer, opa, c)
		if err != nil {
			return fmt.Errorf("asking OPA: %w", err)
		}
		if fmt.Printf("%s %s: allowed: %t\n", c.Tool, c.Arguments.Invoice, allowed); allowed {
			execute(ctx, tracer, c)
		}
	}
	return nil
}

// ask comes before the tool's span, so that a denied call has none.
func ask(ctx context.Context, tracer trace.Tracer, opa string, c call) (allowed bool, err error) {
	// This span adds what neither OPA nor the GenAI conventions can say.
	ctx, span := tracer.Start(ctx, "authorize", trace.WithAttributes(
		attribute.String("execution_id", c.ExecutionID),
		attribute.String("call_id", c.CallID),
		attribute.String("agent_audit.requested_action.action", "invoice.pay"),
		attribute.String("agent_audit.requested_action.resource.id", c.Arguments.Invoice),
	))
	defer span.End()
	body, err := json.Marshal(map[string]call{"input": c})
	if err != nil {
		return false, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+opa+"/v1/data/agent/decision", bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return false, errors.New(response.Status)
	}
	var answer struct{ Result struct{ Allow bool } }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Result.Allow, err
}

// execute makes the span that an agent framework would make.
func execute(ctx context.Context, tracer trace.Tracer, c call) {
	arguments, _ := json.Marshal(c.Arguments) // strings and a number
	_, span := tracer.Start(ctx, "execute_tool "+c.Tool, trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "execute_tool"),
		attribute.String("gen_ai.tool.name", c.Tool),
		attribute.String("gen_ai.tool.call.id", c.CallID),
		attribute.String("gen_ai.tool.call.arguments", string(arguments)),
		attribute.String("gen_ai.tool.call.result", `{"paid":true}`),
	))
	span.End()
}
