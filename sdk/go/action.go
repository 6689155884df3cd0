package spanseal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	grpccodes "google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/spanseal/spanseal/sdk/go/attr"
)

// Action is one call of a tool, while it runs.
type Action struct {
	sender         *sender
	tool           string
	arguments      []byte
	described, ids texts
	// toolSpan is the framework's span of the tool, or nil.
	span, toolSpan trace.Span
	hasReceipt     atomic.Bool
}

// Receipt records the id under which another system knows the change. Call it once for each change.
func (a *Action) Receipt(system, ref string) {
	a.hasReceipt.Store(true)
	a.span.AddEvent("effect", trace.WithAttributes(texts{attr.ToolCallEffectSystem: system, attr.ToolCallEffectReceiptRef: ref}.attributes()...))
}

// ReadBack records a look at the target, during the call or later. If the two are equal, the call is verified.
func (a *Action) ReadBack(ctx context.Context, expected, observed any) {
	look := slices.Concat(evidence(attr.ToolCallReadBackExpected, expected), evidence(attr.ToolCallReadBackObserved, observed))
	a.send(ctx, "read back", a.ids, look...)
}

// Set adds attributes to the call's span. Package attr has their names.
func (a *Action) Set(attributes ...attribute.KeyValue) { a.span.SetAttributes(attributes...) }

func (a *Action) send(ctx context.Context, name string, said texts, more ...attribute.KeyValue) *entry {
	return a.sender.end(a.sender.start(ctx, name+" "+a.tool, said, more...))
}

// tag makes the framework's own span part of this action. It never gets content, as it may go elsewhere too.
func (a *Action) tag(said texts) {
	if a.toolSpan != nil {
		a.toolSpan.SetAttributes(a.ids.with(said).attributes()...)
	}
}

// start leaves the span out of the tool's context, so that the tool's own requests stay under the framework's span.
func (a *Action) start(ctx context.Context) {
	a.span = a.sender.start(ctx, a.tool, a.ids.with(texts{attr.ToolCallTool: a.tool, attr.ToolCallArguments: string(a.arguments)}))
}

func (a *Action) end(status, code string) {
	a.Set(texts{attr.ToolCallStatus: status, attr.ToolCallErrorCode: code}.attributes()...)
	a.tag(texts{attr.ToolCallStatus: status})
	a.sender.end(a.span)
}

// outcome says how a call ended. Messages are never sent.
func (a *Action) outcome(ctx context.Context, err error) (status, code string) {
	if err == nil {
		return "succeeded", ""
	}
	a.span.SetStatus(codes.Error, "")
	if ctx.Err() != nil || a.hasReceipt.Load() || isCutOff(err) {
		return "unknown", codeOf(err)
	}
	return "failed", codeOf(err)
}

// isCutOff reports whether the other side may have acted. A Go error's type
// seldom tells the collector that, so its values are looked at here.
func isCutOff(err error) bool {
	var (
		timeout interface{ Timeout() bool }
		network *net.OpError
		remote  interface{ GRPCStatus() *grpcstatus.Status }
	)
	if errors.As(err, &remote) {
		return slices.Contains([]grpccodes.Code{grpccodes.Canceled, grpccodes.DeadlineExceeded, grpccodes.Unavailable}, remote.GRPCStatus().Code())
	}
	return errors.As(err, &timeout) && timeout.Timeout() || errors.As(err, &network) && !errors.Is(err, syscall.ECONNREFUSED) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func codeOf(err error) string {
	var refused *RefusedError
	switch {
	case errors.As(err, &refused):
		return refused.Code
	case errors.Is(err, ErrNotRecorded):
		return "not_recorded"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", err), "*")
}
