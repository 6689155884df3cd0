package dialect

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Config is the dialects section of audit_event.
type Config struct {
	// Enabled is false to read the contract's attributes alone.
	Enabled bool `mapstructure:"enabled"`
	// ExcludeTools are names, or patterns as in path.Match, of tools that no
	// dialect records. Spans with the contract's attributes still count.
	ExcludeTools []string  `mapstructure:"exclude_tools"`
	OPA          OPAConfig `mapstructure:"opa"`
}

// OPAConfig says how to read Open Policy Agent's decision log.
type OPAConfig struct {
	// Paths are the decisions that are about agents, as in agent/decision.
	// With none, a decision counts if its input names a call or an execution.
	Paths []string `mapstructure:"paths"`
	// Verdict is the place in an entry, with dots, of a boolean that allows, or
	// of one of the contract's policy decisions.
	Verdict string `mapstructure:"verdict"`
	// CallID is the place of the id of the tool call that was asked about.
	CallID string `mapstructure:"call_id"`
}

// NewDefaultConfig returns the defaults.
func NewDefaultConfig() Config {
	return Config{Enabled: true, OPA: OPAConfig{Verdict: "result.allow", CallID: "input.call_id"}}
}

// Validate checks the patterns.
func (c *Config) Validate() error {
	for _, pattern := range c.ExcludeTools {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf(`exclude_tools: %q is no valid pattern: put \ before a [ that is part of the name`, pattern)
		}
	}
	return nil
}

// Validate checks that each place is in the part of an entry that can hold it.
func (c *OPAConfig) Validate() error {
	var errs []error
	check := func(name, place, root, example string) {
		if steps := strings.Split(place, "."); steps[0] != root || slices.Contains(steps, "") {
			errs = append(errs, fmt.Errorf("%s is %q: give a place in the decision's %s, as in %s", name, place, root, example))
		}
	}
	check("verdict", c.Verdict, "result", "result.allow")
	check("call_id", c.CallID, "input", "input.call_id")
	return errors.Join(errs...)
}

func (c *Config) excludes(tool string) bool {
	return tool != "" && slices.ContainsFunc(c.ExcludeTools, func(pattern string) bool {
		matches, _ := path.Match(pattern, tool) // Validate has seen the pattern
		return matches
	})
}
