package doctor

import (
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// config is a Collector's configuration. Only the pipelines are decoded: a component's
// options may hold references that nobody has resolved, or belong to a stranger.
type config struct {
	*confmap.Conf
	pipelines map[string]pipeline
}

type pipeline struct {
	Receivers  []string `mapstructure:"receivers"`
	Processors []string `mapstructure:"processors"`
	Exporters  []string `mapstructure:"exporters"`
}

func read(conf *confmap.Conf) (config, error) {
	c := config{Conf: conf}
	pipelines, err := conf.Sub("service::pipelines")
	if err == nil {
		err = pipelines.Unmarshal(&c.pipelines)
	}
	if err != nil {
		return c, fmt.Errorf("service.pipelines: %w", err)
	}
	return c, nil
}

// option returns the text of a component's option, or "" if it is not set.
func (c config) option(path ...string) string {
	if value := c.Get(strings.Join(path, confmap.KeyDelimiter)); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// has reports whether a section is there, even if it is empty.
func (c config) has(path ...string) bool { return c.IsSet(strings.Join(path, confmap.KeyDelimiter)) }

// typeOf returns a component's type. Upstream is adding underscores to many, so it drops them.
func typeOf(id string) string {
	name, _, _ := strings.Cut(id, "/")
	return strings.ReplaceAll(strings.TrimSpace(name), "_", "")
}

// signalOf returns a pipeline's signal: traces, logs or metrics.
func signalOf(pipeline string) string { return typeOf(pipeline) }

func (c config) records(pipeline string) bool {
	return slices.ContainsFunc(c.pipelines[pipeline].Processors, is("auditevent"))
}

func (c config) feeds(pipeline string) bool {
	return slices.ContainsFunc(c.pipelines[pipeline].Receivers, is("auditledger"))
}
