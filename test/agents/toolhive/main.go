// Command toolhive runs ToolHive's proxy, with the middleware that `thv run` gives it
// and in the same order, before an MCP server that is not in a container.
//
//	toolhive PORT SERVER_URL OTLP_HOST:PORT
//
// It prints a line once it listens. At the end of its input it exports its spans and stops.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"

	"github.com/stacklok/toolhive/pkg/auth"
	"github.com/stacklok/toolhive/pkg/authz"
	"github.com/stacklok/toolhive/pkg/authz/authorizers/cedar"
	"github.com/stacklok/toolhive/pkg/mcp"
	"github.com/stacklok/toolhive/pkg/recovery"
	"github.com/stacklok/toolhive/pkg/telemetry"
	"github.com/stacklok/toolhive/pkg/transport/proxy/transparent"
	"github.com/stacklok/toolhive/pkg/transport/types"
)

const server, transport = "invoices", "streamable-http"

var policies = []string{
	`permit(principal, action, resource);`,
	`forbid(principal, action, resource == Tool::"drop_database");`,
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: toolhive PORT SERVER_URL OTLP_HOST:PORT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, listen, target, collector string) error {
	port, err := strconv.Atoi(listen)
	if err != nil {
		return err
	}
	config := telemetry.DefaultConfig()
	config.Endpoint, config.Insecure, config.MetricsEnabled, config.SamplingRate = collector, true, false, "1"
	telemetry.ResolveServiceName(&config, server)
	provider, err := telemetry.NewProvider(ctx, config)
	if err != nil {
		return err
	}
	authorizer, err := cedar.NewCedarAuthorizer(cedar.ConfigOptions{Policies: policies, EntitiesJSON: "[]"}, server)
	if err != nil {
		return err
	}
	proxy := transparent.NewTransparentProxy("127.0.0.1", port, target, nil, nil, nil, false, false, transport, nil, nil, "", false,
		types.NamedMiddleware{Name: auth.MiddlewareType, Function: auth.LocalUserMiddleware("user-42")},
		types.NamedMiddleware{Name: mcp.ParserMiddlewareType, Function: mcp.ParsingMiddleware},
		types.NamedMiddleware{Name: telemetry.MiddlewareType, Function: provider.Middleware(server, transport)},
		types.NamedMiddleware{Name: authz.MiddlewareType, Function: func(next http.Handler) http.Handler { return authz.Middleware(authorizer, next, nil) }},
		types.NamedMiddleware{Name: recovery.MiddlewareType, Function: recovery.Middleware},
	)
	if err := proxy.Start(ctx); err != nil {
		return err
	}
	fmt.Println("listening")
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, proxy.Stop(ctx), provider.Shutdown(ctx))
}
