package auditrejectionsextension

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/spanseal/spanseal/extension/auditrejectionsextension/internal/metadata"
)

const (
	tooLarge = "too_large"
	invalid  = "invalid"
)

var messages = map[string]string{
	tooLarge: "A request is too large, and its evidence is lost. Raise the receiver's max_request_body_size and max_recv_msg_size_mib, or lower the sender's OTEL_BSP_MAX_EXPORT_BATCH_SIZE.",
	invalid:  "A request cannot be read as OTLP, and its evidence is lost.",
}

type rejections struct {
	component.StartFunc
	component.ShutdownFunc
	logger   *zap.Logger
	requests metric.Int64Counter
}

func newRejections(ctx context.Context, set component.TelemetrySettings) (*rejections, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set)
	if err != nil {
		return nil, err
	}
	requests := telemetry.ExtensionAuditRejectionsRequests
	for reason := range messages { // so that the first rejection is an increase
		requests.Add(ctx, 0, metric.WithAttributes(attribute.String("reason", reason)))
	}
	logger := set.Logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Minute, 10, 0)
	}))
	return &rejections{logger: logger, requests: requests}, nil
}

// note does not log the receiver's error, which may quote the request.
func (r *rejections) note(ctx context.Context, reason, transport, sender string) {
	r.requests.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", reason)))
	r.logger.Warn(messages[reason], zap.String("transport", transport), zap.String("sender", sender))
}

// GetHTTPHandler implements extensionmiddleware.HTTPServer.
func (r *rejections) GetHTTPHandler(context.Context) (func(context.Context, http.Handler) (http.Handler, error), error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			x := &exchange{ResponseWriter: w, ReadCloser: request.Body}
			request.Body = x
			next.ServeHTTP(x, request)
			if _, large := errors.AsType[*http.MaxBytesError](x.readErr); large {
				r.note(request.Context(), tooLarge, "http", request.RemoteAddr)
			} else if x.status == http.StatusBadRequest || x.status == http.StatusUnsupportedMediaType {
				r.note(request.Context(), invalid, "http", request.RemoteAddr)
			}
		}), nil
	}, nil
}

// exchange is a request's body and its response, and remembers how each ended.
type exchange struct {
	io.ReadCloser
	http.ResponseWriter
	readErr error
	status  int
}

func (x *exchange) Read(p []byte) (n int, _ error) {
	n, x.readErr = x.ReadCloser.Read(p)
	return n, x.readErr
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// GetGRPCServerOptions implements extensionmiddleware.GRPCServer. An interceptor
// would not do: gRPC rejects a message before it calls one.
func (r *rejections) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	return []grpc.ServerOption{grpc.StatsHandler(grpcStats{r})}, nil
}

type grpcStats struct{ *rejections }

func (grpcStats) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (grpcStats) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (grpcStats) HandleConn(context.Context, stats.ConnStats)                       {}

var grpcReasons = map[codes.Code]string{codes.ResourceExhausted: tooLarge, codes.Internal: invalid, codes.InvalidArgument: invalid}

func (g grpcStats) HandleRPC(ctx context.Context, event stats.RPCStats) {
	if end, ok := event.(*stats.End); ok {
		if reason, rejected := grpcReasons[status.Code(end.Error)]; rejected {
			sender, _ := peer.FromContext(ctx) // a server's call always has one
			g.note(ctx, reason, "grpc", sender.Addr.String())
		}
	}
}
