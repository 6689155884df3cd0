package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// Site is a folder laid out as config/default.yaml expects, and ports for the
// collector that runs in it.
type Site struct {
	// Root is the project's root, and Dir the folder that holds data/.
	Root, Dir string
	// These are each a host and a port.
	AuditGRPC, AuditHTTP, TracesGRPC, TracesHTTP, Health, Metrics string
	// Env is added to the environment of every command.
	Env []string
}

// NewSite picks free ports and makes keys in dir. The project at root must
// have been built.
func NewSite(ctx context.Context, root, dir string) (*Site, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	s := &Site{Root: root, Dir: dir}
	if err := freePorts(&s.AuditGRPC, &s.AuditHTTP, &s.TracesGRPC, &s.TracesHTTP, &s.Health, &s.Metrics); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if out, err := s.Command(ctx, "spanseal", "init", "data/keys").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("spanseal init (has `make build` run?): %w\n%s", err, out)
	}
	return s, nil
}

// freePorts holds each port until all are chosen, so that they differ.
func freePorts(addresses ...*string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("finding a free port: %w", err)
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return nil
}

// Command prepares a program to run in the site: one of bin/, or any by its
// absolute path.
func (s *Site) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(s.Root, "bin", program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.Dir
	cmd.Env = append(cmd.Environ(), s.Env...)
	return cmd
}

// Start is StartWith for config/default.yaml.
func (s *Site) Start(ctx context.Context, overrides ...string) (*Process, error) {
	return s.StartWith(ctx, filepath.Join(s.Root, "config", "default.yaml"), overrides...)
}

// StartWith runs otelcol-spanseal with a config file, moved to the site's
// ports. Each override is YAML to merge into it, such as
// "processors::audit_event::settle: 1s". Ending ctx kills the collector.
func (s *Site) StartWith(ctx context.Context, config string, overrides ...string) (*Process, error) {
	host, port, err := net.SplitHostPort(s.Metrics)
	if err != nil {
		return nil, err
	}
	args := []string{"--config", config}
	for _, override := range append([]string{
		"receivers::otlp/audit::protocols::grpc::endpoint: " + s.AuditGRPC,
		"receivers::otlp/audit::protocols::http::endpoint: " + s.AuditHTTP,
		"receivers::otlp/traces::protocols::grpc::endpoint: " + s.TracesGRPC,
		"receivers::otlp/traces::protocols::http::endpoint: " + s.TracesHTTP,
		"extensions::health_check::http::endpoint: " + s.Health,
		fmt.Sprintf("service::telemetry::metrics::readers: [pull: {exporter: {prometheus: {host: %s, port: %s, %s}}}]",
			host, port, plainMetricNames),
	}, overrides...) {
		args = append(args, "--config", "yaml:"+override)
	}
	return Start(ctx, s.Command(ctx, "otelcol-spanseal", args...))
}

// plainMetricNames is what the Collector sets when no reader is configured.
const plainMetricNames = "without_scope_info: true, without_type_suffix: true, without_units: true"

// VerifyArgs returns the arguments of spanseal that verify a ledger against
// the site's registry and anchors.
func VerifyArgs(ledger string) []string {
	return []string{"verify", "--keys", "data/keys/registry.json", "--anchors", "data/anchors", ledger}
}
