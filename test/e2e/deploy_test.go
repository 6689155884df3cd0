//go:build integration

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/manual"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

// probe is the path that the manifests' probes ask for.
const probe = "/status?pipeline=extensions"

// deployment is a site that has what the manifests mount from Secrets.
type deployment struct {
	*harness.Site
	trust *tls.Config
}

func newDeployment(t *testing.T) deployment {
	site := newSite(t)
	openssl := testserver.Program(t, "openssl")
	write(t, site.Dir, "data/tls/tls.crt", "")
	run(t, command(t, filepath.Join(site.Dir, "data", "tls"), openssl, "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
		"-nodes", "-subj", "/CN=spanseal", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls.key", "-out", "tls.crt"))
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(read(t, site.Dir, "data/tls/tls.crt"))))

	// The passwords are made by the script in the docs.
	for _, script := range manual.Read(t, root, "docs/operate/operations.md").Blocks("sh") {
		if strings.Contains(script, ">> htpasswd") {
			write(t, site.Dir, "data/senders/htpasswd", "")
			run(t, command(t, filepath.Join(site.Dir, "data", "senders"), "sh", "-ec", script))
		}
	}
	return deployment{site, &tls.Config{RootCAs: roots}}
}

// start runs a container's configuration with its mounts under data/.
func (d deployment) start(t *testing.T, config tree, overrides ...string) *harness.Process {
	text := strings.NewReplacer("/etc/spanseal/", "data/", "/var/lib/spanseal/", "data/", "/var/lib/spanseal-anchors/", "data/").Replace(marshal(t, config))
	collector, err := d.StartWith(t.Context(), write(t, d.Dir, "config.yaml", text), append(overrides, impatient)...)
	return started(t, collector, err)
}

func (d deployment) credentials(t *testing.T, sender string) string {
	return sender + ":" + strings.TrimSpace(read(t, d.Dir, "data", "senders", sender+".password"))
}

func (d deployment) client(credentials string) load.Client {
	return load.URL("https://"+credentials+"@"+d.AuditHTTP, d.trust)
}

// sendAction has each service send its own part of an approved action.
func (d deployment) sendAction(t *testing.T) map[string]string {
	a := numbered(1)
	for _, span := range a.Usual(1) {
		require.NoError(t, d.client(d.credentials(t, span.Service))(t.Context(), load.NewRequest(span)))
	}
	return map[string]string{a.Decision: usualActions(2)[a.Decision]}
}

func TestDeployedConfigNeedsTLSAndAPassword(t *testing.T) {
	d := newDeployment(t)
	collector := d.start(t, parse(t, read(t, root, deployedConfig))[0])
	awaitHealth(t, d.Site, http.StatusOK)

	request := load.NewRequest(numbered(0).Usual(0)...)
	assert.ErrorContains(t, load.HTTP(d.AuditHTTP)(t.Context(), request), "400")
	assert.ErrorContains(t, load.URL("https://"+d.AuditHTTP, d.trust)(t.Context(), request), "401")
	assert.ErrorContains(t, d.client("policy-engine:wrong")(t.Context(), request), "401")

	d.Env = []string{"OTEL_EXPORTER_OTLP_CERTIFICATE=data/tls/tls.crt"}
	out, err := invoiceAgent(t, d.Site, "-protocol", "grpc", "-audit", "https://"+d.AuditGRPC).CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), "Unauthenticated")

	for _, e := range harness.Latest(awaitActions(t, d.Site, d.sendAction(t))) {
		for _, step := range e.Lineage.Steps {
			assert.Equal(t, step.Service, step.Sender)
		}
	}
	stopAndVerify(t, d.Site, collector)
}

// The example agent reports its own policy decisions, which count for nothing here.
func TestDeployedConfigDistrustsTheAgent(t *testing.T) {
	d := newDeployment(t)
	d.start(t, parse(t, read(t, root, deployedConfig))[0])
	d.Env = []string{
		"OTEL_EXPORTER_OTLP_CERTIFICATE=data/tls/tls.crt",
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20" + base64.StdEncoding.EncodeToString([]byte(d.credentials(t, "invoice-agent"))),
	}
	run(t, invoiceAgent(t, d.Site, "-protocol", "grpc", "-audit", "https://"+d.AuditGRPC))

	ctx := t.Context()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		events, err := d.Events(ctx)
		require.NoError(t, err)
		require.Len(t, harness.Latest(events), len(invoiceActions))
		for _, e := range harness.Latest(events) {
			assert.Equal(t, record.EventTypeActionIncomplete, e.EventType)
			assert.True(t, e.HasFinding(record.FindingCodeUntrustedClaim), summary(e))
		}
	}, patience, tick)
}

func TestOperatorRunsTheSameConfig(t *testing.T) {
	config := collectorConfig(parse(t, read(t, root, "deploy/kubernetes/operator/collector.yaml"))[0])
	d := newDeployment(t)
	d.start(t, config)
	awaitActions(t, d.Site, d.sendAction(t))

	health := at(config, "extensions", "health_check")
	assert.Equal(t, probe, health["path"])
	status, _ := get(t, d.Health, probe)
	assert.Equal(t, http.StatusOK, status)
	delete(health, "path")
	assert.Equal(t, parse(t, read(t, root, deployedConfig))[0], config)
}

func TestFleetManifestsConfig(t *testing.T) {
	d, s3 := newDeployment(t), testserver.StartS3(t)
	d.Env = []string{"SPANSEAL_POSTGRES_DSN=" + testserver.StartPostgres(t).NewDatabase(t)}
	ledger, anchors := s3.NewBucket(true), s3.NewBucket(true)
	storage := strings.NewReplacer("example-audit-ledger", ledger, "example-audit-anchors", anchors, "eu-central-1", s3.Env()["AWS_REGION"]).
		Replace(read(t, root, "deploy/kubernetes/fleet/storage.yaml"))
	collector := d.start(t, parse(t, read(t, root, deployedConfig))[0], storage)
	d.sendAction(t)

	ledgerURL := "s3://" + ledger + "/ledger"
	require.Eventually(t, func() bool {
		found, _ := d.Command(t.Context(), "spanseal", "find", "--format", "json", ledgerURL).Output()
		return strings.Contains(string(found), string(record.EventTypeActionCompleted))
	}, patience, tick)
	require.NoError(t, collector.Stop())
	run(t, d.Command(t.Context(), "spanseal", "verify", "--keys", "data/keys/registry.json", "--anchors", "s3://"+anchors+"/anchors", ledgerURL))
	for _, folder := range []string{"state", "ledger", "anchors"} {
		assert.NoDirExists(t, filepath.Join(d.Dir, "data", folder), "a replica has no volume")
	}
}
