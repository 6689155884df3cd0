package auditledgerexporter

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
)

// Config is the configuration of audit_ledger.
type Config struct {
	// Directory holds the ledger. It has one writer.
	Directory string `mapstructure:"directory"`
	// S3 holds the ledger in place of Directory. Any number of collectors can share it.
	S3 *S3Config `mapstructure:"s3"`
	// Signer signs records and checkpoints.
	Signer SignerConfig `mapstructure:"signer"`
	// Anchors gets a copy of each checkpoint.
	Anchors AnchorsConfig `mapstructure:"anchors"`
	// Retention says how long records are kept.
	Retention RetentionConfig `mapstructure:"retention"`
	// Timestamps has checkpoints timestamped by an authority.
	Timestamps TimestampsConfig `mapstructure:"timestamps"`
}

// AnchorsConfig says where anchors go.
type AnchorsConfig struct {
	// Directory should be beyond the reach of whoever can change the ledger.
	Directory string `mapstructure:"directory"`
	// S3 holds the anchors in place of Directory.
	S3 *S3Config `mapstructure:"s3"`
}

// Validate checks what can be checked without opening a file.
func (c *Config) Validate() error {
	errs := append(c.validateS3(), c.Retention.validate())
	if c.Directory == "" && c.S3 == nil {
		errs = append(errs, errors.New("s3 or directory is required"))
	} else if c.Directory != "" && c.Anchors.Directory != "" && (within(c.Directory, c.Anchors.Directory) || within(c.Anchors.Directory, c.Directory)) {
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
func (c *Config) settings(ctx context.Context) (s writer.Settings, err error) {
	s.Classes = slices.Collect(maps.Keys(c.Retention.Classes))
	retention.Protect(&s, c.Retention.classes())
	if s.Signer, err = c.Signer.open(ctx); err != nil {
		return s, err
	}
	if s.Ledger, err = locate(ctx, c.Directory, c.S3); err != nil {
		return s, err
	}
	if c.Anchors.Directory != "" || c.Anchors.S3 != nil {
		s.Anchors, err = locate(ctx, c.Anchors.Directory, c.Anchors.S3)
	}
	if err != nil {
		return s, err
	}
	return s, checkBuckets(ctx, s)
}
