package load

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// ErrRetry marks an answer after which an OTLP client sends the request again.
var ErrRetry = errors.New("not acknowledged")

// Client sends a request once. Nil is the collector's acknowledgement.
type Client func(context.Context, Request) error

// Deliver sends a request until it is acknowledged or rejected for good.
func (send Client) Deliver(ctx context.Context, r Request) error {
	for {
		err := send(ctx, r)
		if !errors.Is(err, ErrRetry) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// HTTP returns a client of the OTLP/HTTP receiver at address.
func HTTP(address string) Client {
	return URL("http://"+address, nil)
}

// URL is HTTP for a receiver that may need TLS, or the password in its URL.
func URL(url string, trust *tls.Config) Client {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, MaxIdleConnsPerHost: 64, IdleConnTimeout: 10 * time.Second}}
	return func(ctx context.Context, r Request) error {
		path := "/v1/traces"
		if r.Logs {
			path = "/v1/logs"
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+path, bytes.NewReader(r.Body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-protobuf")
		response, err := client.Do(request)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrRetry, err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body) // only for the message
		switch response.StatusCode {
		case http.StatusOK:
			return nil
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			return fmt.Errorf("%w: %s %q", ErrRetry, response.Status, answer)
		}
		return fmt.Errorf("rejected: %s %q", response.Status, answer)
	}
}

// GRPC returns a client of the OTLP/gRPC receiver at address, and its connection.
func GRPC(address string) (Client, io.Closer, error) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, nil, err
	}
	return func(ctx context.Context, r Request) error {
		method := "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
		if r.Logs {
			method = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
		}
		err := conn.Invoke(ctx, method, r.Body, nil, grpc.ForceCodec(encoded{}))
		if status.Code(err) == codes.Unavailable {
			return fmt.Errorf("%w: %w", ErrRetry, err)
		}
		return err
	}, conn, nil
}

// encoded is a gRPC codec that sends ready-made bytes and ignores the answer.
type encoded struct{}

func (encoded) Name() string                  { return "proto" }
func (encoded) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (encoded) Unmarshal([]byte, any) error   { return nil }
