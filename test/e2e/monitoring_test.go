//go:build integration

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

const monitoring = root + "/deploy/monitoring"

// dashboardQueries returns the panels' queries, with Grafana's variables filled in.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, monitoring, "dashboard.json")), &dashboard))
	variables := strings.NewReplacer("$job", "spanseal", "$__rate_interval", "1m", "$__range", "1h")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

func TestPromtool(t *testing.T) {
	promtool := testserver.Program(t, "promtool")
	var rules []tree
	for _, query := range dashboardQueries(t) {
		rules = append(rules, tree{"record": "panel", "expr": query})
	}
	panels := write(t, t.TempDir(), "panels.yaml", marshal(t, tree{"groups": []tree{{"name": "panels", "rules": rules}}}))
	run(t, command(t, monitoring, promtool, "check", "rules", "--lint=none", panels))
	run(t, command(t, monitoring, promtool, "check", "rules", "--lint-fatal", "alerts.yaml"))
	run(t, command(t, monitoring, promtool, "test", "rules", "alerts_test.yaml"))
}

func TestEachAlertIsTestedAndDocumented(t *testing.T) {
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, monitoring, "alerts.yaml"), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Contains(t, read(t, monitoring, "alerts_test.yaml"), alert[1])
		assert.Contains(t, read(t, root, "docs/operate/operations.md"), alert[1])
	}
}

var (
	selectorPattern = regexp.MustCompile(`(otelcol_\w+)(?:\{([^}]*)\})?`)
	matcherPattern  = regexp.MustCompile(`(\w+)=(~?)"([^"]*)"`)
)

// serves reports whether a scrape has a series of the metric that satisfies
// PromQL's = and =~ matchers. Prometheus itself adds the label job.
func serves(scrape, metric, matchers string) bool {
	for line := range strings.Lines(scrape) {
		found := strings.HasPrefix(line, metric+"{") || strings.HasPrefix(line, metric+" ")
		for _, m := range matcherPattern.FindAllStringSubmatch(matchers, -1) {
			label, value := m[1], regexp.QuoteMeta(m[3])
			if m[2] == "~" {
				value = strings.ReplaceAll(m[3], `\\`, `\`)
			}
			found = found && (label == "job" || regexp.MustCompile(`[{,]`+label+`="(`+value+`)"`).MatchString(line))
		}
		if found {
			return true
		}
	}
	return false
}

// Some series exist only once something has gone wrong, so the ledger is taken
// away for a while.
func TestEveryNamedMetricIsServed(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, quick, "processors::audit_event::max_backlog: 1")
	ctx, send := t.Context(), load.HTTP(site.AuditHTTP)
	require.NoError(t, send(ctx, load.NewRequest(append(numbered(0).Usual(0), load.Unrelated(0))...)))
	awaitActions(t, site, usualActions(1))

	ledger := filepath.Join(site.Dir, "data", "ledger")
	require.NoError(t, os.Rename(ledger, ledger+".away"))
	write(t, site.Dir, "data/ledger", "")
	require.NoError(t, send(ctx, load.NewRequest(append(numbered(1).Usual(1), numbered(2).Usual(2)...)...)))
	awaitHealth(t, site, http.StatusInternalServerError)
	status, _ := get(t, site.Health, probe)
	assert.Equal(t, http.StatusOK, status, "Kubernetes would restart a collector that only waits for its ledger")
	assert.ErrorIs(t, send(ctx, load.NewRequest(numbered(3).Request())), load.ErrRetry)
	assert.ErrorIs(t, send(ctx, asLogRecord(t, numbered(3).Policy("block"))), load.ErrRetry)

	_, scrape := get(t, site.Metrics, "/metrics")
	named := strings.Join(append(dashboardQueries(t), read(t, monitoring, "alerts.yaml"), read(t, root, "docs/operate/operations.md")), "\n")
	for _, selector := range selectorPattern.FindAllStringSubmatch(named, -1) {
		assert.True(t, serves(scrape, selector[1], selector[2]), "%s is not served", selector[0])
	}
	assert.False(t, serves(scrape, "otelcol_exporter_audit_ledger_records", `event_type=~"no\\.such"`))

	require.NoError(t, os.Remove(ledger))
	require.NoError(t, os.Rename(ledger+".away", ledger))
	awaitHealth(t, site, http.StatusOK)
	awaitActions(t, site, usualActions(3))
	stopAndVerify(t, site, collector)
}
