// Package auditledgerreceiver is the audit_ledger receiver. It follows a ledger,
// checks each record, and emits it as a log record. It only reads the ledger.
package auditledgerreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/receiver/auditledgerreceiver/internal/metadata"
)

// NewFactory returns the factory of audit_ledger.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig,
		receiver.WithLogs(func(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
			return newFeed(set, cfg.(*Config), next)
		}, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Format: FormatRecord, StartAt: StartAtBeginning, PollInterval: query.FollowInterval}
}
