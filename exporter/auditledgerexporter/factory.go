// Package auditledgerexporter is the audit_ledger exporter. It chains and signs
// the events that the audit_event processor hands it, confirms them once they
// are synced, and writes checkpoints to the ledger and to its anchors.
package auditledgerexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/spanseal/spanseal/exporter/auditledgerexporter/internal/metadata"
)

// NewFactory returns the factory of audit_ledger.
func NewFactory() exporter.Factory {
	all := ledgers{running: map[*Config]*sink{}}
	return exporter.NewFactory(metadata.Type, createDefaultConfig,
		exporter.WithTraces(func(_ context.Context, set exporter.Settings, cfg component.Config) (exporter.Traces, error) {
			return &pipeline{all: &all, set: set, config: cfg.(*Config)}, nil
		}, metadata.TracesStability),
		exporter.WithLogs(func(_ context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
			return &pipeline{all: &all, set: set, config: cfg.(*Config)}, nil
		}, metadata.LogsStability))
}

func createDefaultConfig() component.Config { return &Config{} }
