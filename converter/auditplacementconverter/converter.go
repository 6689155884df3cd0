// Package auditplacementconverter stops a Collector from starting with a batch or a
// sampler in front of audit_event. A processor cannot see its own pipeline, and a
// converter is the one component that is given the whole configuration.
package auditplacementconverter

import (
	"context"

	"go.opentelemetry.io/collector/confmap"

	"github.com/spanseal/spanseal/internal/cli/doctor"
)

// NewFactory returns the factory, for the converters of an ocb configuration.
func NewFactory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return converter{} })
}

type converter struct{}

// Convert changes nothing.
func (converter) Convert(_ context.Context, conf *confmap.Conf) error {
	// An error means that nothing records here, or is one that the Collector words better.
	findings, _ := doctor.Examine(conf, nil)
	return doctor.Refusal(findings)
}
