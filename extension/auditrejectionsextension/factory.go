// Package auditrejectionsextension is the audit_rejections extension: a
// receiver's middleware that counts and logs the requests which it rejects for
// good. Those never reach a pipeline, and their senders do not try again.
package auditrejectionsextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/spanseal/spanseal/extension/auditrejectionsextension/internal/metadata"
)

// Config is the configuration of audit_rejections, which has no options.
type Config struct{}

// NewFactory returns the factory of audit_rejections.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, func() component.Config { return &Config{} },
		func(ctx context.Context, set extension.Settings, _ component.Config) (extension.Extension, error) {
			return newRejections(ctx, set.TelemetrySettings)
		}, metadata.ExtensionStability)
}
