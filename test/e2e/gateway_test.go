//go:build integration

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

func with(span load.Span, key, value string) load.Span {
	return load.Span{Service: span.Service, Fill: func(s ptrace.Span) {
		span.Fill(s)
		s.Attributes().PutStr(key, value)
	}}
}

func TestATracingBackEndChangesNothingForAudit(t *testing.T) {
	var status, calls atomic.Int64
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NotContains(t, string(body), "CANARY")
		if calls.Add(1); status.Load() == 0 {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(int(status.Load()))
	}))
	t.Cleanup(backend.Close)
	site := newSite(t)
	collector := start(t, site, quick, "processors::probabilistic_sampler::sampling_percentage: 50",
		"exporters::otlp_http: {endpoint: "+backend.URL+", compression: none, timeout: 10m, sending_queue: {enabled: false}}",
		"service::pipelines::traces/agents::exporters: [otlp_http]")
	send := load.HTTP(site.AuditHTTP)
	for round, answer := range []int64{http.StatusOK, http.StatusBadRequest, 0} {
		status.Store(answer)
		before := calls.Load()
		for request := range load.Batches(20, 8, func(n int) []load.Span {
			spans := numbered(20*round + n).Usual(n)
			spans[0] = with(spans[0], "note", "password=CANARY")
			return spans
		}) {
			require.NoError(t, send(t.Context(), request), "while the back end answers %d", answer)
		}
		require.Eventually(t, func() bool { return calls.Load() > before }, patience, tick)
	}
	requireEachOnce(t, site, 60)
	stopAndVerify(t, site, collector)
}

// stockGateway is a Collector with none of Spanseal's components.
const stockGateway = `
dist: {name: otelcol-gateway, output_path: build}
receivers: [gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0]
processors: [gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/attributesprocessor v0.165.1]
exporters: [gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0]
extensions: [gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.165.0]
`

// farEnd is a SIEM that notes the records that it has accepted.
type farEnd struct {
	down    atomic.Bool
	refused atomic.Int64
	events  sync.Map
}

func (f *farEnd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || f.down.Load() {
		f.refused.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	logs, _ := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, log := range scope.LogRecords().All() {
				id, _ := log.Attributes().Get("spanseal.event_id")
				f.events.Store(id.Str(), true)
			}
		}
	}
}

func TestFromAgentThroughAGatewayToTheFeed(t *testing.T) {
	site, front, reader := newSite(t), newSite(t), newSite(t)
	write(t, front.Dir, "builder-config.yaml", stockGateway)
	run(t, command(t, front.Dir, "go", "run", "go.opentelemetry.io/collector/cmd/builder@v0.165.0", "--config", "builder-config.yaml"))
	run(t, site.Command(t.Context(), "spanseal", "doctor", "--config", filepath.Join(site.Root, "config", "gateway.yaml")))
	write(t, front.Dir, "clients.htpasswd", "agent:pw\nengine:pw\ndesk:pw\n")
	front.Env = []string{"GATEWAY_GRPC=" + front.AuditGRPC, "GATEWAY_HTTP=" + front.AuditHTTP, "SPANSEAL_URL=http://" + site.AuditHTTP, "GATEWAY_PASSWORD=pw"}
	siem := &farEnd{}
	server := httptest.NewServer(siem)
	t.Cleanup(server.Close)

	launch := func(s *harness.Site, program, config string) *harness.Process {
		p, err := harness.Start(t.Context(), s.Command(t.Context(), program, "--config", config, "--config", "yaml:service::telemetry::metrics::level: none"))
		return started(t, p, err)
	}
	starts := []func() *harness.Process{
		func() *harness.Process {
			return launch(front, filepath.Join(front.Dir, "build", "otelcol-gateway"), filepath.Join(site.Root, "config", "gateway.yaml"))
		},
		func() *harness.Process {
			return start(t, site, quick, "processors::audit_event::senders: {forwarders: [gateway], policy: [engine], approval: [desk]}",
				"extensions::basicauth::htpasswd::inline: 'gateway:pw'", "service::extensions: [audit_rejections, health_check, basicauth]",
				"receivers::otlp/audit::protocols::http::auth::authenticator: basicauth")
		},
		func() *harness.Process {
			return launch(reader, "otelcol-spanseal", fmt.Sprintf(`yaml:
receivers: {audit_ledger: {directory: %[1]s/data/ledger, keys: %[1]s/data/keys/registry.json, storage: file_storage, poll_interval: 100ms}}
exporters: {otlp_http: {endpoint: %[2]q, compression: none, sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}}
extensions: {file_storage: {directory: data}}
service: {extensions: [file_storage], pipelines: {logs: {receivers: [audit_ledger], exporters: [otlp_http]}}}`, site.Dir, server.URL))
		},
	}
	hops := []*harness.Process{starts[0](), starts[1](), starts[2]()}

	// Each service sends its own spans until they are acknowledged, and each claims to be the approval desk.
	var actions atomic.Int64
	var stopping atomic.Bool
	var clients sync.WaitGroup
	t.Cleanup(clients.Wait)
	senderOf := map[string]string{"policy-engine": "engine", "approval-desk": "desk"}
	for range 4 {
		clients.Go(func() {
			send := map[string]load.Client{}
			for _, name := range []string{"agent", "engine", "desk"} {
				send[name] = load.URL("http://"+name+":pw@"+front.AuditHTTP, nil)
			}
			for ; !stopping.Load(); time.Sleep(10 * time.Millisecond) {
				n := int(actions.Add(1)) - 1
				for _, span := range numbered(n).Usual(n) {
					span = with(span, "spanseal.sender", "desk")
					if !assert.NoError(t, send[cmp.Or(senderOf[span.Service], "agent")].Deliver(t.Context(), load.NewRequest(span))) {
						return
					}
				}
			}
		})
	}
	for range 2 {
		for i := range hops {
			awaitMore(t, &actions, 20)
			hops[i].Kill()
			time.Sleep(500 * time.Millisecond) // the outage
			hops[i] = starts[i]()
		}
		siem.down.Store(true)
		awaitMore(t, &siem.refused, 2)
		siem.down.Store(false)
	}
	stopping.Store(true)
	clients.Wait()

	events := awaitActions(t, site, usualActions(int(actions.Load())))
	for _, e := range events {
		for _, step := range e.Lineage.Steps {
			require.Equal(t, cmp.Or(senderOf[step.Service], "agent"), step.Sender, e.EventID)
		}
		if e.Approval.Decision != "" {
			require.Equal(t, record.AttestationVerifiedSender, e.Approval.Attestation)
		}
		require.Eventually(t, func() bool { _, ok := siem.events.Load(e.EventID); return ok }, patience, time.Millisecond, "%s at the far end", e.EventID)
	}
	t.Logf("%d actions, %d records", actions.Load(), len(events))
	stopAndVerify(t, site, hops[1])
}
