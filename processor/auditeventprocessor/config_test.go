package auditeventprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
)

func loadConfig(t *testing.T, overrides map[string]any) (*Config, error) {
	conf, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	require.NoError(t, conf.Merge(confmap.NewFromStringMap(overrides)))
	cfg := createDefaultConfig().(*Config)
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

func TestConfigLoads(t *testing.T) {
	cfg, err := loadConfig(t, nil)
	require.NoError(t, err)
	require.Equal(t, 5*time.Second, cfg.Settle)
	require.Equal(t, 2*time.Minute, cfg.MaxWait)
	require.Equal(t, DefaultsConfig{"scope.organization_ref": "org_example", "scope.legal_hold": "true", "components.agent.version": "3"}, cfg.Defaults)
	require.Equal(t, []string{}, cfg.Senders.Approval, "an empty list trusts nobody")
}

func TestConfigErrorsNameTheirCause(t *testing.T) {
	type m = map[string]any
	for want, overrides := range map[string]m{
		"directory":                           {"state": m{"directory": ""}},
		"dsn is empty":                        {"state": m{"postgres": m{"dsn": ""}}},
		"environment variable":                {"state": m{"postgres": m{"dsn": nil}}},
		"dsn cannot be read":                  {"state": m{"postgres": m{"dsn": "postgres://u:a/b@127.0.0.1/d"}}},
		"fingerprint_key_file is required":    {"fingerprint_key_file": ""},
		"with a unit":                         {"settle": 10},
		"max_wait (1s) is shorter":            {"max_wait": "1s"},
		"unresolved_window (1h0m0s)":          {"unresolved_window": "1h"},
		"clock_skew is negative":              {"clock_skew": "-1s"},
		"max_backlog":                         {"max_backlog": 0},
		"policy.decision can have no default": {"defaults": m{"policy.decision": "allow"}},
		`"scope.enviroment" is not`:           {"defaults": m{"scope.enviroment": "test"}},
		"must be one of human, agent":         {"defaults": m{"actors.requester.type": "person"}},
		"put its value in quotes":             {"defaults": m{"components.agent.version": 2.10}},
		"a sender's name is empty":            {"senders": m{"policy": []any{""}}},
		"no valid pattern":                    {"dialects": m{"exclude_tools": []any{"read["}}},
		"as in result.allow":                  {"dialects": m{"opa": m{"verdict": "allow"}}},
		"not both":                            {"senders": m{"organizations": m{"a": "b"}, "organization_attribute": "tenant"}},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadConfig(t, overrides)
			require.ErrorContains(t, err, want)
		})
	}
}
