package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.yaml.in/yaml/v3"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
)

// Config is the part of audit_event's configuration that bears on what spans in a file become.
type Config struct {
	Defaults  ingest.DefaultsConfig `mapstructure:"defaults"`
	Agents    ingest.AgentsConfig   `mapstructure:"agents"`
	Tools     catalog.Config        `mapstructure:"tools"`
	Dialects  dialect.Config        `mapstructure:"dialects"`
	ClockSkew time.Duration         `mapstructure:"clock_skew"`
	// Survey, if not nil, is shown each call.
	Survey *catalog.Survey `mapstructure:"-"`
}

// NewDefaultConfig returns audit_event's defaults.
func NewDefaultConfig() Config {
	return Config{Defaults: ingest.DefaultsConfig{}, Dialects: dialect.NewDefaultConfig(), ClockSkew: assemble.DefaultSkew}
}

// Merge takes the settings of a processor from a collector's configuration. With
// no name, there must be one audit_event. Only these settings are expanded, so
// the rest may name secrets that are not at hand.
func (c *Config) Merge(ctx context.Context, collector []byte, processor string) error {
	var file struct {
		Processors map[string]map[string]yaml.Node `yaml:"processors"`
	}
	if err := yaml.Unmarshal(collector, &file); err != nil {
		return fmt.Errorf("not a collector's configuration: %w", err)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(file.Processors)), func(name string) bool {
		return name != "audit_event" && !strings.HasPrefix(name, "audit_event/") || processor != "" && name != processor
	})
	switch {
	case len(names) == 0 && processor != "":
		return fmt.Errorf("no audit_event processor is named %s", processor)
	case len(names) == 0:
		return errors.New("no audit_event among its processors")
	case len(names) > 1:
		return fmt.Errorf("choose one of %s with --processor", strings.Join(names, ", "))
	}
	// Decoding first resolves aliases, whose anchors may be anywhere in the file.
	settings := map[string]any{}
	for _, name := range []string{"defaults", "agents", "tools", "dialects", "clock_skew"} {
		if node, ok := file.Processors[names[0]][name]; ok {
			var value any
			if err := node.Decode(&value); err != nil {
				return err
			}
			settings[name] = value
		}
	}
	text, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	return c.apply(ctx, string(text))
}

// Set takes one setting as name=value, with dots in the name and the value in YAML.
func (c *Config) Set(ctx context.Context, setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok {
		return errors.New("expected NAME=VALUE")
	}
	return c.apply(ctx, strings.ReplaceAll(strings.TrimSpace(name), ".", confmap.KeyDelimiter)+": "+value)
}

func (c *Config) apply(ctx context.Context, text string) error {
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"yaml:" + text}, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory(), envprovider.NewFactory(), fileprovider.NewFactory()},
	})
	if err != nil {
		return err
	}
	conf, err := resolver.Resolve(ctx)
	if err != nil {
		return err
	}
	earlier := c.Defaults
	c.Defaults = nil
	if err := conf.Unmarshal(c); err != nil {
		return err
	}
	maps.Copy(earlier, c.Defaults)
	c.Defaults = earlier
	return confmap.Validate(c)
}
