package auditeventprocessor

import (
	"errors"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/internal/redact"
)

// Config is the configuration of audit_event.
type Config struct {
	State StateConfig `mapstructure:"state"`
	// FingerprintKeyFile is the fingerprint.key that "spanseal init" wrote.
	FingerprintKeyFile string `mapstructure:"fingerprint_key_file"`

	// Settle is the quiet time before a violation, or an action that is over and lacks nothing, is sealed.
	Settle time.Duration `mapstructure:"settle"`
	// MaxWait is the longest wait for what is missing.
	MaxWait time.Duration `mapstructure:"max_wait"`
	// LateWindow is how long a sealed action can still be amended.
	LateWindow time.Duration `mapstructure:"late_window"`
	// UnresolvedWindow is the same for a pending approval or an unknown result.
	UnresolvedWindow time.Duration `mapstructure:"unresolved_window"`
	// ClockSkew is how far two services' clocks may differ before a time rule applies.
	ClockSkew time.Duration `mapstructure:"clock_skew"`
	// MaxBacklog is about how many spans may be overdue before requests are refused.
	MaxBacklog int `mapstructure:"max_backlog"`
	// AllowLossInFront is for the placement converter, which otherwise refuses a batch or a sampler in front.
	AllowLossInFront bool `mapstructure:"allow_loss_in_front"`

	Defaults DefaultsConfig `mapstructure:"defaults"`
	Agents   AgentsConfig   `mapstructure:"agents"`
	Tools    ToolsConfig    `mapstructure:"tools"`
	Dialects DialectsConfig `mapstructure:"dialects"`
	Senders  SendersConfig  `mapstructure:"senders"`
}

// Validate checks what can be checked without opening a file.
func (c *Config) Validate() error {
	var errs []error
	check := func(holds bool, format string, args ...any) {
		if !holds {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	check(c.FingerprintKeyFile != "", `fingerprint_key_file is required: "spanseal init DIR" writes DIR/fingerprint.key`)
	check(c.Settle >= time.Millisecond, "settle is %s: give at least 1ms, with a unit, as in 10s", c.Settle)
	check(c.MaxWait >= c.Settle, "max_wait (%s) is shorter than settle (%s)", c.MaxWait, c.Settle)
	check(c.LateWindow >= time.Millisecond, "late_window is %s: give at least 1ms, with a unit, as in 24h", c.LateWindow)
	check(c.UnresolvedWindow >= c.LateWindow, "unresolved_window (%s) is shorter than late_window (%s)", c.UnresolvedWindow, c.LateWindow)
	check(c.UnresolvedWindow <= maxWindow && c.MaxWait <= maxWindow, "max_wait and the windows must be at most %s", maxWindow)
	check(c.ClockSkew >= 0, "clock_skew is negative")
	check(c.MaxBacklog > 0, "max_backlog must be at least 1")
	if _, err := ingest.Defaults(redact.NewKey([32]byte{}), c.Defaults); err != nil {
		errs = append(errs, fmt.Errorf("defaults: %w", err))
	}
	return errors.Join(errs...)
}

// maxWindow keeps every deadline within the range of a time in nanoseconds.
const maxWindow = 100 * 365 * 24 * time.Hour

// DefaultsConfig holds values by attribute name, for actions whose spans lack them.
type DefaultsConfig = ingest.DefaultsConfig

// AgentsConfig holds further defaults, for each agent or service.
type AgentsConfig = ingest.AgentsConfig

// ToolsConfig is the catalog of tools.
type ToolsConfig = catalog.Config

// DialectsConfig says how frameworks' own telemetry is read.
type DialectsConfig = dialect.Config
