package auditplacementconverter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestOnlyABatchOrASamplerInFrontStopsTheStart(t *testing.T) {
	const pipeline = "service: {pipelines: {traces: {receivers: [otlp], exporters: [otlp], processors: "
	for text, want := range map[string]string{
		pipeline + "[batch, audit_event]}}}":                                                         "processor batch in pipeline traces comes before audit_event",
		pipeline + "[probabilistic_sampler, audit_event/a]}}}":                                       "set allow_loss_in_front: true",
		pipeline + "[filter, audit_event, batch]}}}":                                                 "",
		pipeline + "[batch]}}}":                                                                      "",
		pipeline + "[batch, audit_event]}}}\nprocessors: {audit_event: {allow_loss_in_front: true}}": "",
		"service: {pipelines: 7}":                                                                    "",
	} {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
		require.NoError(t, err)
		conf, err := retrieved.AsConf()
		require.NoError(t, err)
		if err = NewFactory().Create(confmap.ConverterSettings{}).Convert(t.Context(), conf); want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want, text)
		}
	}
}
