package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/spanseal/spanseal/internal/blob"
)

// Histories implements blob.Bucket.
func (b *Bucket) Histories(ctx context.Context, prefix, after string) iter.Seq2[[]blob.Version, error] {
	input := &s3.ListObjectVersionsInput{Bucket: b.name(), Prefix: b.key(prefix)}
	if after != "" {
		input.KeyMarker = b.key(after)
	}
	return func(yield func([]blob.Version, error) bool) {
		var history []blob.Version
		for pages := s3.NewListObjectVersionsPaginator(b.client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(nil, b.failed("list the versions of", prefix, err))
				return
			}
			for _, v := range b.versionsOf(page) {
				if len(history) > 0 && history[0].Name != v.Name {
					if !yield(history, nil) {
						return
					}
					history = nil
				}
				if v.Latest {
					history = slices.Insert(history, 0, v)
				} else if v.Name > after {
					history = append(history, v)
				}
			}
		}
		if len(history) > 0 {
			yield(history, nil)
		}
	}
}

func (b *Bucket) versionsOf(page *s3.ListObjectVersionsOutput) (versions []blob.Version) {
	name := func(key *string) string { return strings.TrimPrefix(aws.ToString(key), b.location.root()) }
	for _, v := range page.Versions {
		versions = append(versions, blob.Version{Name: name(v.Key), ID: aws.ToString(v.VersionId), ETag: aws.ToString(v.ETag), Latest: aws.ToBool(v.IsLatest)})
	}
	for _, v := range page.DeleteMarkers {
		versions = append(versions, blob.Version{Name: name(v.Key), ID: aws.ToString(v.VersionId), Latest: aws.ToBool(v.IsLatest), Deleted: true})
	}
	slices.SortStableFunc(versions, func(a, b blob.Version) int { return strings.Compare(a.Name, b.Name) })
	return versions
}

// History returns the versions of one object, the latest first.
func (b *Bucket) History(ctx context.Context, name string) ([]blob.Version, error) {
	for history, err := range b.Histories(ctx, name, "") {
		if err != nil || history[0].Name == name {
			return history, err
		}
	}
	return nil, nil
}

// ReadVersion implements blob.Bucket.
func (b *Bucket) ReadVersion(ctx context.Context, v blob.Version, limit int64) ([]byte, error) {
	data, _, err := b.get(ctx, v.Name, &s3.GetObjectInput{VersionId: &v.ID}, limit)
	return data, b.failed("read", v.Name, err)
}

// Replace makes or replaces an object, and leaves no older version of it.
func (b *Bucket) Replace(ctx context.Context, name string, data []byte) error {
	if err := b.put(ctx, name, bytes.NewReader(data), &s3.PutObjectInput{}); err != nil {
		return err
	}
	return b.removeVersions(ctx, name, 1)
}

// Edit implements blob.Bucket.
func (b *Bucket) Edit(ctx context.Context, name string, limit int64, edit func([]byte) ([]byte, error)) error {
	if err := b.swap(ctx, name, limit, edit); err != nil {
		return err
	}
	return b.removeVersions(ctx, name, 1)
}

const (
	swapAttempts = 6
	// swapPause is doubled for each attempt.
	swapPause = 20 * time.Millisecond
)

// swap is Edit without the removal.
func (b *Bucket) swap(ctx context.Context, name string, limit int64, edit func([]byte) ([]byte, error)) error {
	for attempt := range swapAttempts {
		if attempt > 0 {
			pause := swapPause << (attempt - 1)
			time.Sleep(pause + rand.N(pause))
		}
		old, etag, err := b.get(ctx, name, &s3.GetObjectInput{}, limit)
		if err != nil {
			return b.failed("read", name, err)
		}
		data, err := edit(old)
		if err != nil || bytes.Equal(data, old) {
			return err
		}
		if err := b.put(ctx, name, bytes.NewReader(data), ifMatch(etag)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return b.pathError("write", name, fmt.Errorf("the server refused the object's own ETag %d times; somebody keeps changing it, or If-Match does not work", swapAttempts))
}

// Remove removes every version of an object, and leaves no delete marker.
func (b *Bucket) Remove(ctx context.Context, name string) error {
	return b.removeVersions(ctx, name, 0)
}

// removeVersions removes all but the newest keep versions, oldest first, so that
// a crash brings no older one to the top.
func (b *Bucket) removeVersions(ctx context.Context, name string, keep int) error {
	history, err := b.History(ctx, name)
	for i := len(history) - 1; i >= keep && err == nil; i-- {
		_, err = b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name(), Key: b.key(name), VersionId: &history[i].ID})
		err = b.failed("remove a version of", name, err)
	}
	return err
}
