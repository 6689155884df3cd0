//go:build ocb

// This is the only hand-written file of otelcol-spanseal. `make build` adds it
// to the sources that ocb generates from builder-config.yaml.

package main

import "go.opentelemetry.io/collector/featuregate"

// Without this gate health_check stays green while evidence cannot be written.
func init() {
	if err := featuregate.GlobalRegistry().Set("extension.healthcheck.useComponentStatus", true); err != nil {
		panic(err)
	}
}
