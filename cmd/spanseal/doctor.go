package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/spanseal/spanseal/internal/cli/doctor"
)

func newDoctor() *cobra.Command {
	var files, forwarders []string
	cmd := &cobra.Command{
		Use:   "doctor --config FILE",
		Short: "Name what voids a guarantee in a Collector's configuration",
		Long: `Doctor reads the configuration of a Collector that records, or of one that forwards
to it. It names each thing that voids a guarantee, and how to mend it. It starts
nothing, and does not expand ${...}. The exit status is 1 if it finds something.`,
		Example: `  spanseal doctor --config config/default.yaml
  spanseal doctor --config gateway.yaml --exporter otlp_grpc/spanseal`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conf := confmap.New()
			for _, file := range files {
				if err := mergeConfig(conf, file); err != nil {
					return err
				}
			}
			findings, err := doctor.Examine(conf, forwarders)
			if errors.Is(err, doctor.ErrNothingToExamine) {
				return withHint(err, "name the exporter that leads to Spanseal with --exporter")
			} else if err != nil {
				return err
			}
			out := newPrinter(cmd.OutOrStdout())
			for _, f := range findings {
				out.line("%s", f.Where)
				out.line("  %s", f.Problem)
				out.line("  What to do: %s", f.Mend)
			}
			if out.line("Found %s.", count(int64(len(findings)), "problem")); out.err == nil && len(findings) > 0 {
				return exitStatus(1)
			}
			return out.err
		},
	}
	cmd.Flags().StringArrayVar(&files, "config", nil, "a Collector's configuration `FILE`; several are merged in order (required)")
	cmd.Flags().StringArrayVar(&forwarders, "exporter", nil, "`NAME` of an exporter that leads to Spanseal (default: all that could, if nothing records here)")
	cmd.MarkFlagRequired("config") //nolint:errcheck // fails only for a flag that does not exist
	return cmd
}

func mergeConfig(conf *confmap.Conf, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var sections map[string]any
	if err := yaml.Unmarshal(text, &sections); err != nil {
		return fmt.Errorf("%s is not a Collector's configuration: %w", file, err)
	}
	return conf.Merge(confmap.NewFromStringMap(sections))
}
