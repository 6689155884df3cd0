# The Spanseal distribution of the OpenTelemetry Collector, for ocb v0.165.0.
# `make build` turns it into bin/otelcol-spanseal. docs/start/own-collector.md shows
# how to add the Spanseal components to a distribution of your own.
dist:
  name: otelcol-spanseal
  description: OpenTelemetry Collector with Spanseal's audit components
  version: 0.1.0
  output_path: .build

receivers:
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/receiver/auditledgerreceiver
    path: .
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.1

processors:
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/processor/auditeventprocessor
    path: .
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/processor/auditredactprocessor
    path: .
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/attributesprocessor v0.165.1
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.165.1
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/probabilisticsamplerprocessor v0.165.1
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.165.0

exporters:
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/exporter/auditledgerexporter
    path: .
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.1

extensions:
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/extension/auditrejectionsextension
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/oidcauthextension v0.165.1
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.1
  # config/default.yaml needs this extension's gate, which `make build` turns on.
  # After a plain ocb build, pass --feature-gates=extension.healthcheck.useComponentStatus.
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.1

# Refuses a batch or a sampler in front of audit_event.
converters:
  - gomod: github.com/spanseal/spanseal v0.0.0
    import: github.com/spanseal/spanseal/converter/auditplacementconverter
    path: .

# No http or https provider: a collector that holds a signing key does not
# take its configuration from the network.
providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0
