package auditledgerexporter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap/confmaptest"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/keys"
)

func loadConfig(t *testing.T, name string) (*Config, error) {
	t.Helper()
	all, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	section, err := all.Sub(name)
	require.NoError(t, err)
	config := &Config{}
	if err := section.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, config.Validate()
}

func TestConfig(t *testing.T) {
	config, err := loadConfig(t, "audit_ledger")
	require.NoError(t, err)
	assert.Equal(t, &Config{
		Directory: "data/ledger",
		Signer:    SignerConfig{KeyFile: "data/keys/signing.pem"},
		Anchors:   AnchorsConfig{Directory: "data/ledger-anchors"},
	}, config)
}

func TestS3Config(t *testing.T) {
	config, err := loadConfig(t, "audit_ledger/s3")
	require.NoError(t, err)
	assert.EqualValues(t, "compliance", config.S3.lockMode())
	assert.Equal(t, &S3Config{Bucket: "audit", Prefix: "anchors", Region: "eu-central-1", Profile: "auditor", ObjectLock: "governance"}, config.Anchors.S3)
}

func TestPrintedConfigHoldsNoSecret(t *testing.T) {
	config, err := loadConfig(t, "audit_ledger/vault")
	require.NoError(t, err)
	assert.Equal(t, "hidden", config.Signer.Vault.settings().Token)
	assert.NotContains(t, fmt.Sprintf("%+v", config), "hidden")
}

func TestInvalidConfig(t *testing.T) {
	for name, want := range map[string]string{
		"empty":                  "directory is required\nsigner",
		"anchors_inside":         "must lie apart",
		"queue":                  "sending_queue",
		"two_signers":            "not both",
		"vault_without_registry": "registry_file is required",
		"timestamps_without_url": "timestamps.url",
		"class_path":             `retention class "../x"`,
		"class_months":           `duration "6m" is not like`,
		"class_purpose":          "purpose is required",
		"s3_and_directory":       "exclude each other",
		"s3_as_directory":        "s3: {bucket: NAME",
		"s3_anchors_inside":      "anchors.s3 and s3 must lie apart",
		"s3_anchors_respelled":   "anchors.s3 and s3 must lie apart",
		"s3_url":                 "by its name alone",
		"s3_lock":                "compliance, governance or none",
		"prune_unit":             "and a unit",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadConfig(t, "audit_ledger/"+name)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestAnchorsLieApartWhereverTheEndpointIsSet(t *testing.T) {
	one, other := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	defer one.Close()
	defer other.Close()
	for name, value := range (&testserver.S3{Endpoint: one.URL}).Env() {
		t.Setenv(name, value)
	}
	dir := t.TempDir()
	_, err := keys.Init(dir)
	require.NoError(t, err)
	config := Config{
		S3:      &S3Config{Bucket: "audit", ObjectLock: "none"},
		Anchors: AnchorsConfig{S3: &S3Config{Bucket: "audit", Endpoint: one.URL, ObjectLock: "none"}},
		Signer:  SignerConfig{KeyFile: filepath.Join(dir, "signing.pem")},
	}
	require.NoError(t, config.Validate())
	_, err = config.settings(t.Context())
	require.ErrorContains(t, err, "must lie apart")

	config.Anchors.S3.Endpoint = other.URL
	_, err = config.settings(t.Context())
	assert.ErrorContains(t, err, "failed the test of", "they lie apart, so the server is tried next")
}
