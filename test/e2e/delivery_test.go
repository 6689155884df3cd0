//go:build integration

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/manual"
)

func TestNothingAfterTheProcessorStopsSealing(t *testing.T) {
	backend := func(answer http.HandlerFunc) *httptest.Server {
		server := httptest.NewServer(answer)
		t.Cleanup(server.Close)
		return server
	}
	beside := func(server *httptest.Server) []string {
		return []string{
			"exporters::otlp_http: {endpoint: " + server.URL + ", timeout: 1h, sending_queue: {enabled: false}}",
			"service::pipelines::traces/audit::exporters: [otlp_http, audit_ledger]",
		}
	}
	down := backend(nil)
	down.Close()
	for name, overrides := range map[string][]string{
		"an exporter that refuses": beside(backend(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })),
		"an exporter that is down": beside(down),
		"an exporter that hangs": beside(backend(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})),
		"a sampler": {
			"processors::probabilistic_sampler::sampling_percentage: 1",
			"service::pipelines::traces/audit::processors: [audit_event, probabilistic_sampler]",
			"service::pipelines::logs/audit::processors: [audit_event, probabilistic_sampler]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			collector := start(t, site, append(overrides, quick)...)
			for n := range 4 {
				require.NoError(t, load.HTTP(site.AuditHTTP)(t.Context(), load.NewRequest(numbered(n).Usual(n)...)))
				awaitActions(t, site, usualActions(n+1))
			}
			stopAndVerify(t, site, collector)
		})
	}
}

func TestOneProcessorForTwoLedgersIsRefused(t *testing.T) {
	_, err := newSite(t).Start(t.Context(),
		"exporters::audit_ledger/b: {directory: data/b, signer: {key_file: data/keys/signing.pem}}",
		"service::pipelines::traces: {processors: [audit_event], exporters: [audit_ledger/b]}")
	require.ErrorContains(t, err, "give each ledger an audit_event of its own")
}

// fullBatch is an SDK's default batch: an action, and model calls with long prompts.
func fullBatch(n int) load.Request {
	spans, prompt := numbered(n).Usual(n), strings.Repeat("word ", 24<<10)
	for len(spans) < 512 {
		spans = append(spans, load.Span{Service: "agent", Fill: func(span ptrace.Span) {
			span.SetName("chat")
			span.Attributes().PutStr("gen_ai.input.messages", prompt)
		}})
	}
	return load.NewRequest(spans...)
}

func TestAnSDKsFullBatchIsTaken(t *testing.T) {
	configs := map[string]string{"default.yaml": read(t, root, "config", "default.yaml")}
	for _, page := range []string{"README.md", "docs/start/own-collector.md"} {
		for _, block := range manual.Read(t, root, page).Blocks("yaml") {
			if strings.Contains(block, "otlp/audit:") {
				configs[page] = block
			}
		}
	}
	require.Len(t, configs, 3)
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			collector, err := site.StartWith(t.Context(), write(t, site.Dir, "config.yaml", config), impatient)
			started(t, collector, err)
			grpc, conn, err := load.GRPC(site.AuditGRPC)
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, load.HTTP(site.AuditHTTP)(t.Context(), fullBatch(3)))
			require.NoError(t, grpc(t.Context(), fullBatch(4)))
			require.Eventually(t, func() bool {
				events, err := site.Events(t.Context())
				return err == nil && len(events) == 2
			}, patience, tick)
		})
	}

	// The manifests' configurations need certificates to run, and must say the same.
	receiver := func(document tree, protocol string) tree {
		return at(collectorConfig(document), "receivers", "otlp/audit", "protocols", protocol)
	}
	usual := parse(t, configs["default.yaml"])[0]
	for _, variant := range []string{"base", "operator"} {
		document := parse(t, read(t, filepath.Join(root, "deploy", "kubernetes", variant, "collector.yaml")))[0]
		for protocol, limit := range map[string]string{"grpc": "max_recv_msg_size_mib", "http": "max_request_body_size"} {
			for _, key := range []string{limit, "middlewares"} {
				assert.Equal(t, receiver(usual, protocol)[key], receiver(document, protocol)[key], variant)
			}
		}
	}
}

func TestRejectedRequestsAreCountedAndLogged(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, "receivers::otlp/audit::protocols: {grpc: {max_recv_msg_size_mib: 1}, http: {max_request_body_size: 1048576}}")
	grpc, conn, err := load.GRPC(site.AuditGRPC)
	require.NoError(t, err)
	defer conn.Close()
	for _, send := range []load.Client{grpc, load.HTTP(site.AuditHTTP)} {
		require.NoError(t, send(t.Context(), load.NewRequest(numbered(0).Request())))
		require.Error(t, send(t.Context(), load.Request{Body: make([]byte, 1<<20+1)}))
		require.Error(t, send(t.Context(), load.Request{Body: []byte("\n\xffplanted")}))
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, scrape := get(t, site.Metrics, "/metrics")
		assert.Regexp(t, `otelcol_extension_audit_rejections_requests\{.*reason="too_large".*\} 2\n`, scrape)
		assert.Regexp(t, `otelcol_extension_audit_rejections_requests\{.*reason="invalid".*\} 2\n`, scrape)
		assert.Equal(t, 4, strings.Count(string(collector.Log()), "its evidence is lost"))
	}, patience, tick)
	assert.NotContains(t, string(collector.Log()), "planted")
}
