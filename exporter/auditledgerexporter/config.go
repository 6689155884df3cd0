package auditledgerexporter

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spanseal/spanseal/internal/store"
)

// Config is the configuration of audit_ledger.
type Config struct {
	// Directory holds the ledger. It has one writer.
	Directory string `mapstructure:"directory"`
	// Signer signs records and checkpoints.
	Signer SignerConfig `mapstructure:"signer"`
	// Anchors gets a copy of each checkpoint.
	Anchors AnchorsConfig `mapstructure:"anchors"`
	// Timestamps has checkpoints timestamped by an authority.
	Timestamps TimestampsConfig `mapstructure:"timestamps"`
}

// AnchorsConfig says where anchors go.
type AnchorsConfig struct {
	// Directory should be beyond the reach of whoever can change the ledger.
	Directory string `mapstructure:"directory"`
}

// Validate checks what can be checked without opening a file.
func (c *Config) Validate() error {
	var errs []error
	if c.Directory == "" {
		errs = append(errs, errors.New("directory is required"))
	} else if c.Anchors.Directory != "" && (within(c.Directory, c.Anchors.Directory) || within(c.Anchors.Directory, c.Directory)) {
		errs = append(errs, errors.New("anchors.directory and directory must lie apart, or anchors are lost and changed with the ledger"))
	}
	errs = append(errs, c.Signer.validate(), c.Timestamps.validate())
	return errors.Join(errs...)
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// settings opens the signer and the locations that the configuration names.
func (c *Config) settings(ctx context.Context) (s store.Settings, err error) {
	if s.Signer, err = c.Signer.open(); err != nil {
		return s, err
	}
	if s.Ledger, err = store.Locate(ctx, c.Directory); err != nil {
		return s, err
	}
	if c.Anchors.Directory != "" {
		s.Anchors, err = store.Locate(ctx, c.Anchors.Directory)
	}
	return s, err
}
