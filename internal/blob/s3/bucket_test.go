//go:build integration

package s3

import (
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestBucket(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	open := func(objectLock bool, mode blob.LockMode) *Bucket {
		b, err := Open(ctx, Location{Bucket: server.NewBucket(objectLock), Prefix: "ä b+c/d"}, mode)
		require.NoError(t, err)
		return b
	}
	history := func(b *Bucket, name string) []blob.Version {
		versions, err := b.History(ctx, name)
		require.NoError(t, err)
		return versions
	}

	for name, objectLock := range map[string]bool{"files, with versions": true, "files, without": false} {
		t.Run(name, func(t *testing.T) {
			b := open(objectLock, blob.LockModeNone)
			_, err := b.List(ctx, "")
			require.ErrorIs(t, err, fs.ErrNotExist)
			_, err = b.Read(ctx, "c/a", 0, 10)
			require.ErrorIs(t, err, fs.ErrNotExist)

			require.NoError(t, b.Create(ctx, "c/a", []byte("first")))
			require.NoError(t, b.Create(ctx, "c/ab/empty", nil))
			require.ErrorIs(t, b.Create(ctx, "c/a", []byte("second")), fs.ErrExist)
			names, err := b.List(ctx, "c")
			require.NoError(t, err)
			assert.Equal(t, []string{"a", "ab/"}, names)
			for offset, want := range map[int64]string{0: "fir", 3: "st", 9: ""} {
				data, err := b.Read(ctx, "c/a", offset, 3)
				require.NoError(t, err)
				assert.Equal(t, want, string(data))
			}

			require.NoError(t, b.Replace(ctx, "c/a", []byte("second")))
			assert.Len(t, history(b, "c/a"), 1)
			require.NoError(t, b.SetHold(ctx, "c/a", false))
			require.NoError(t, b.CheckUnlocked(ctx, history(b, "c/a")))
			require.NoError(t, b.Remove(ctx, "c/a"))
			assert.Empty(t, history(b, "c/a"))
			assert.Len(t, history(b, "c/ab/empty"), 1)
		})
	}

	t.Run("an edit loses no other edit", func(t *testing.T) {
		b := open(true, blob.LockModeNone)
		require.NoError(t, b.Create(ctx, "a", []byte("0")))
		require.NoError(t, b.Edit(ctx, "a", 10, func(old []byte) ([]byte, error) {
			if string(old) == "0" {
				require.NoError(t, b.Replace(ctx, "a", []byte("01")))
			}
			return []byte(string(old) + "2"), nil
		}))
		data, err := b.Read(ctx, "a", 0, 10)
		require.NoError(t, err)
		assert.Equal(t, "012", string(data))
		assert.Len(t, history(b, "a"), 1)
	})

	for _, mode := range []blob.LockMode{blob.LockModeCompliance, blob.LockModeGovernance} {
		t.Run(string(mode), func(t *testing.T) {
			b := open(true, mode)
			require.NoError(t, b.CreateLocked(ctx, "retained", []byte("x"), blob.Lock{Until: time.Now().Add(time.Hour)}))
			require.NoError(t, b.CreateLocked(ctx, "held", []byte("x"), blob.Lock{Hold: true}))
			require.NoError(t, b.CreateLocked(ctx, "expired", []byte("x"), blob.Lock{Until: time.Now().Add(-time.Hour)}))
			for name, why := range map[string]string{"retained": "is retained until", "held": "legal hold"} {
				err := b.CheckUnlocked(ctx, history(b, name))
				require.ErrorIs(t, err, blob.ErrLocked)
				assert.ErrorContains(t, err, why)
				assert.Error(t, b.Remove(ctx, name))
			}
			require.NoError(t, b.SetHold(ctx, "held", false))
			for _, name := range []string{"held", "expired"} {
				require.NoError(t, b.CheckUnlocked(ctx, history(b, name)))
				require.NoError(t, b.Remove(ctx, name))
			}
		})
	}

	t.Run("a missing bucket is not an empty one", func(t *testing.T) {
		b, err := Open(ctx, Location{Bucket: "missing"}, blob.LockModeNone)
		require.NoError(t, err)
		_, err = b.List(ctx, "")
		assert.ErrorContains(t, err, "list s3://missing: NoSuchBucket")
		assert.NotErrorIs(t, err, fs.ErrNotExist)
	})

	t.Run("nor is one without its credentials", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "")
		t.Setenv("AWS_ROLE_ARN", "arn:minio:iam:::role/test")
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", t.TempDir()+"/token")
		_, err := open(true, blob.LockModeNone).List(ctx, "")
		assert.ErrorContains(t, err, "/token")
		assert.NotErrorIs(t, err, fs.ErrNotExist)
	})
}
