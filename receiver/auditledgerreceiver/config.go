package auditledgerreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
)

// Config is the configuration of audit_ledger.
type Config struct {
	// Directory holds the ledger.
	Directory string `mapstructure:"directory"`
	// S3 holds the ledger in place of Directory.
	S3 *S3Config `mapstructure:"s3"`
	// Keys is the file of the key registry.
	Keys string `mapstructure:"keys"`
	// Storage is the extension that keeps the place in each chain.
	Storage *component.ID `mapstructure:"storage"`
	// Format is that of the log records' bodies.
	Format Format `mapstructure:"format"`
	// StartAt says where to begin if Storage has no place yet.
	StartAt StartAt `mapstructure:"start_at"`
	// PollInterval is how often the ledger is asked for new records.
	PollInterval time.Duration `mapstructure:"poll_interval"`
}

// S3Config names a place in a bucket, as the exporter's does.
type S3Config struct {
	Bucket   string `mapstructure:"bucket"`
	Prefix   string `mapstructure:"prefix"`
	Region   string `mapstructure:"region"`
	Endpoint string `mapstructure:"endpoint"`
	Profile  string `mapstructure:"profile"`
	// ObjectLock has no effect. It lets the exporter's block be used as it is.
	ObjectLock string `mapstructure:"object_lock"`
}

// Format is a form of a log record's body.
type Format string

// The formats.
const (
	FormatRecord Format = "record"
	FormatOCSF   Format = "ocsf"
)

// StartAt is a place at which to begin.
type StartAt string

// The places.
const (
	StartAtBeginning StartAt = "beginning"
	StartAtEnd       StartAt = "end"
)

// Validate checks what can be checked without opening a file.
func (c *Config) Validate() error {
	var errs []error
	switch {
	case (c.Directory == "") == (c.S3 == nil):
		errs = append(errs, errors.New("one of directory and s3 is required, and they exclude each other"))
	case c.S3 != nil:
		errs = append(errs, c.S3.location().Validate())
	case s3.IsURL(c.Directory):
		errs = append(errs, errors.New("directory takes a path; for a bucket, write s3: {bucket: NAME, prefix: PREFIX} in its place"))
	}
	if c.Keys == "" || s3.IsURL(c.Keys) {
		errs = append(errs, errors.New("keys is required, and takes the path of the registry.json that 'spanseal init' wrote"))
	}
	if c.Format != FormatRecord && c.Format != FormatOCSF {
		errs = append(errs, fmt.Errorf("format is %q, but must be %s or %s", c.Format, FormatRecord, FormatOCSF))
	}
	if c.StartAt != StartAtBeginning && c.StartAt != StartAtEnd {
		errs = append(errs, fmt.Errorf("start_at is %q, but must be %s or %s", c.StartAt, StartAtBeginning, StartAtEnd))
	} else if c.StartAt == StartAtEnd && c.Storage == nil {
		errs = append(errs, errors.New("start_at: end needs storage, or each restart would skip what was recorded meanwhile"))
	}
	if c.PollInterval < time.Millisecond {
		errs = append(errs, errors.New("poll_interval must be 1ms or longer, and needs a unit"))
	}
	return errors.Join(errs...)
}

func (c *S3Config) location() s3.Location {
	return s3.Location{Bucket: c.Bucket, Prefix: c.Prefix, Region: c.Region, Endpoint: c.Endpoint, Profile: c.Profile}
}

// locate reads nothing, so a ledger that is away cannot keep the collector from starting.
func (c *Config) locate(ctx context.Context) (blob.Reader, error) {
	if c.S3 != nil {
		return s3.Open(ctx, c.S3.location(), blob.LockModeNone)
	}
	return ledger.Locate(ctx, c.Directory)
}
