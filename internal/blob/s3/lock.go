package s3

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/spanseal/spanseal/internal/blob"
)

// CreateLocked implements blob.Bucket.
func (b *Bucket) CreateLocked(ctx context.Context, name string, data []byte, lock blob.Lock) error {
	input := &s3.PutObjectInput{IfNoneMatch: new("*")}
	mode := cmp.Or(lock.Mode, b.mode)
	// A server refuses a date that has passed when the request arrives.
	if mode != blob.LockModeNone && time.Until(lock.Until) > time.Second {
		input.ObjectLockMode = types.ObjectLockMode(strings.ToUpper(string(mode)))
		input.ObjectLockRetainUntilDate = &lock.Until
	}
	if mode != blob.LockModeNone && lock.Hold {
		input.ObjectLockLegalHoldStatus = types.ObjectLockLegalHoldStatusOn
	}
	return b.put(ctx, name, bytes.NewReader(data), input)
}

// CanLock reports whether the bucket has Object Lock.
func (b *Bucket) CanLock(ctx context.Context) (bool, error) {
	if known := b.locking.Load(); known != nil {
		return *known, nil
	}
	settings, err := b.lockSettings(ctx)
	if err != nil {
		return false, err
	}
	enabled := settings.ObjectLockEnabled == types.ObjectLockEnabledEnabled
	b.locking.Store(&enabled)
	return enabled, nil
}

// lockSettings are empty for a bucket without Object Lock.
func (b *Bucket) lockSettings(ctx context.Context) (settings types.ObjectLockConfiguration, _ error) {
	out, err := b.client.GetObjectLockConfiguration(ctx, &s3.GetObjectLockConfigurationInput{Bucket: b.name()})
	if code := errorCode(err); code == "ObjectLockConfigurationNotFoundError" || code == "NotImplemented" {
		return settings, nil
	} else if err == nil && out.ObjectLockConfiguration != nil {
		settings = *out.ObjectLockConfiguration
	}
	return settings, b.failed("read the Object Lock settings of", "", err)
}

// LockLike implements blob.Bucket. Any lock on a put takes the place of the default retention.
func (b *Bucket) LockLike(ctx context.Context, name string, lock blob.Lock) (blob.Lock, error) {
	if lock.Mode = b.mode; b.mode == blob.LockModeNone {
		history, err := b.History(ctx, name)
		if len(history) == 0 {
			return lock, err
		}
		like, err := b.LockOf(ctx, history[0])
		if err != nil || like.Mode == "" {
			return lock, err
		}
		lock.Mode = like.Mode
	}
	settings, err := b.lockSettings(ctx)
	if settings.Rule == nil || settings.Rule.DefaultRetention == nil {
		return lock, err
	}
	rule := settings.Rule.DefaultRetention
	if until := time.Now().UTC().AddDate(int(aws.ToInt32(rule.Years)), 0, int(aws.ToInt32(rule.Days))); until.After(lock.Until) {
		lock.Until = until
	}
	if rule.Mode == types.ObjectLockRetentionModeCompliance {
		lock.Mode = blob.LockModeCompliance
	}
	return lock, nil
}

// SetHold implements blob.Bucket.
func (b *Bucket) SetHold(ctx context.Context, name string, on bool) error {
	if can, err := b.CanLock(ctx); !can {
		return err
	}
	hold := &types.ObjectLockLegalHold{Status: types.ObjectLockLegalHoldStatusOff}
	if on {
		hold.Status = types.ObjectLockLegalHoldStatusOn
	}
	_, err := b.client.PutObjectLegalHold(ctx, &s3.PutObjectLegalHoldInput{Bucket: b.name(), Key: b.key(name), LegalHold: hold})
	return b.failed("set the legal hold of", name, err)
}

// LockOf returns the lock of a version. Unlike HeadObject, which leaves out what
// the caller may not see, it fails for want of a permission.
func (b *Bucket) LockOf(ctx context.Context, v blob.Version) (lock blob.Lock, err error) {
	if can, err := b.CanLock(ctx); !can || v.Deleted {
		return lock, err
	}
	const unset = "NoSuchObjectLockConfiguration"
	retention, err := b.client.GetObjectRetention(ctx, &s3.GetObjectRetentionInput{Bucket: b.name(), Key: b.key(v.Name), VersionId: &v.ID})
	if err != nil && errorCode(err) != unset {
		return lock, b.failed("read the retention of", v.Name, err)
	} else if err == nil && retention.Retention != nil {
		lock.Until, lock.Mode = aws.ToTime(retention.Retention.RetainUntilDate), blob.LockMode(strings.ToLower(string(retention.Retention.Mode)))
	}
	hold, err := b.client.GetObjectLegalHold(ctx, &s3.GetObjectLegalHoldInput{Bucket: b.name(), Key: b.key(v.Name), VersionId: &v.ID})
	if err != nil && errorCode(err) != unset {
		return lock, b.failed("read the legal hold of", v.Name, err)
	}
	lock.Hold = err == nil && hold.LegalHold != nil && hold.LegalHold.Status == types.ObjectLockLegalHoldStatusOn
	return lock, nil
}

// CheckUnlocked implements blob.Bucket.
func (b *Bucket) CheckUnlocked(ctx context.Context, versions []blob.Version) error {
	for _, v := range versions {
		switch lock, err := b.LockOf(ctx, v); {
		case err != nil:
			return err
		case lock.Hold:
			return fmt.Errorf("%w: %s/%s is under a legal hold", blob.ErrLocked, b, v.Name)
		case lock.Until.After(time.Now()):
			return fmt.Errorf("%w: %s/%s is retained until %s", blob.ErrLocked, b, v.Name, lock.Until.UTC().Format(time.RFC3339))
		}
	}
	return nil
}
