package auditledgerexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
)

// bucketPause lets events gather, as each batch becomes an object for good.
const bucketPause = time.Second

// S3Config names a place in a bucket. Credentials, and what is left empty here,
// come from the AWS SDK's environment variables and files.
type S3Config struct {
	Bucket string `mapstructure:"bucket"`
	Prefix string `mapstructure:"prefix"`
	Region string `mapstructure:"region"`
	// Endpoint is the URL of a server other than AWS.
	Endpoint string `mapstructure:"endpoint"`
	// Profile is a profile in the SDK's shared files.
	Profile string `mapstructure:"profile"`
	// ObjectLock is compliance (the default), governance or none.
	ObjectLock string `mapstructure:"object_lock"`
}

func (c *S3Config) validate() error {
	switch c.lockMode() {
	case blob.LockModeCompliance, blob.LockModeGovernance, blob.LockModeNone:
		return c.location().Validate()
	}
	return fmt.Errorf("object_lock is %q, but must be compliance, governance or none", c.ObjectLock)
}

func (c *S3Config) location() s3.Location {
	return s3.Location{Bucket: c.Bucket, Prefix: c.Prefix, Region: c.Region, Endpoint: c.Endpoint, Profile: c.Profile}
}

func (c *S3Config) lockMode() blob.LockMode {
	return cmp.Or(blob.LockMode(c.ObjectLock), blob.LockModeCompliance)
}

func (c *Config) validateS3() (errs []error) {
	sink, anchors := c.S3, c.Anchors.S3
	for _, config := range []*S3Config{sink, anchors} {
		if config != nil {
			errs = append(errs, config.validate())
		}
	}
	if sink != nil && c.Directory != "" || anchors != nil && c.Anchors.Directory != "" {
		errs = append(errs, errors.New("directory and s3 exclude each other"))
	}
	if s3.IsURL(c.Directory) || s3.IsURL(c.Anchors.Directory) {
		errs = append(errs, errors.New("directory takes a path; for a bucket, write s3: {bucket: NAME, prefix: PREFIX} in its place"))
	}
	if sink != nil && anchors != nil {
		errs = append(errs, checkApart(sink.location(), anchors.location()))
	}
	return errs
}

func checkApart(sink, anchors s3.Location) error {
	if sink.Contains(anchors) || anchors.Contains(sink) {
		return errors.New("anchors.s3 and s3 must lie apart: give the anchors a bucket of their own, or give each its own prefix")
	}
	return nil
}

// locate opens a directory or a bucket. It refuses a bucket that cannot keep the
// locks that are asked of it.
func locate(ctx context.Context, directory string, config *S3Config) (blob.Store, error) {
	if config == nil {
		return ledger.Locate(ctx, directory)
	}
	b, err := s3.Open(ctx, config.location(), config.lockMode())
	if err != nil {
		return nil, err
	}
	if config.lockMode() != blob.LockModeNone {
		if can, err := b.CanLock(ctx); !can {
			return nil, cmp.Or(err, fmt.Errorf("bucket %s has no Object Lock; turn it on, or set object_lock: none", config.Bucket))
		}
	}
	return b, nil
}

// checkBuckets refuses buckets that overlap, or whose server cannot keep a ledger.
func checkBuckets(ctx context.Context, s writer.Settings) (err error) {
	sink, _ := s.Ledger.(*s3.Bucket)
	anchors, _ := s.Anchors.(*s3.Bucket)
	if sink != nil && anchors != nil {
		// Validate does not see an endpoint that comes from the environment or a profile.
		err = checkApart(sink.Location(), anchors.Location())
	}
	if sink != nil && err == nil {
		err = sink.Probe(ctx, true)
	}
	if anchors != nil && err == nil {
		err = anchors.Probe(ctx, false) // No anchor is ever edited.
	}
	return err
}

// keepAdopting looks after the chains of dead replicas. The waits vary, so that
// replicas seldom do the same work.
func (l *sink) keepAdopting(ctx context.Context, logger *zap.Logger) {
	for sleep(ctx, checkpointInterval/2+rand.N(checkpointInterval/2)) {
		adopted, err := l.writer.Adopt(ctx)
		if len(adopted) > 0 {
			logger.Info("Anchored the last records of replicas that did not stop cleanly.", zap.Strings("chains", adopted))
		}
		if err != nil && ctx.Err() == nil {
			l.telemetry.failed("adopt")
			logger.Warn("The chains of other replicas could not be looked after.", zap.Error(err))
		}
	}
}
