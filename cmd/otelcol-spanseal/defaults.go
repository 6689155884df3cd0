//go:build ocb

// This is the only hand-written file of otelcol-spanseal. `make build` adds it
// to the sources that ocb generates from builder-config.yaml.

package main

import (
	"os"
	"runtime/debug"

	"go.opentelemetry.io/collector/featuregate"
)

func init() {
	// Less room for the heap to grow lowers the peak memory, for a little CPU.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60)
	}
	// Without this gate health_check stays green while evidence cannot be written.
	if err := featuregate.GlobalRegistry().Set("extension.healthcheck.useComponentStatus", true); err != nil {
		panic(err)
	}
}
