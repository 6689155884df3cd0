//go:build integration

package s3

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>no</Message></Error>", code)
}

// A relay makes MinIO answer as other servers do.
func TestOtherServers(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	relay := server.Relay()
	// open returns a new bucket. If answer returns false, MinIO answers.
	open := func(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, minio http.Handler) bool) *Bucket {
		b, err := Open(ctx, Location{Bucket: server.NewBucket(true)}, blob.LockModeNone)
		require.NoError(t, err)
		relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
			if !answer(w, r, minio) {
				minio.ServeHTTP(w, r)
			}
		}))
		return b
	}
	refusing := func(status int, code string, when func(*http.Request) bool) func(http.ResponseWriter, *http.Request, http.Handler) bool {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			if !when(r) {
				return false
			}
			refuse(w, r, status, code)
			return true
		}
	}
	holds := func(t *testing.T, b *Bucket, want string) {
		data, err := b.Read(ctx, "a", 0, 10)
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}
	grow := func(old []byte) ([]byte, error) { return []byte(string(old) + "+"), nil }
	hasHeader := func(name string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Header.Get(name) != "" }
	}

	t.Run("a 409 is tried again, and never means that the object exists", func(t *testing.T) {
		var conflicts atomic.Int64
		b := open(t, refusing(http.StatusConflict, "ConditionalRequestConflict", func(*http.Request) bool { return conflicts.Add(-1) >= 0 }))
		conflicts.Store(1)
		require.NoError(t, b.Create(ctx, "a", []byte("0")))
		holds(t, b, "0")
		conflicts.Store(100)
		err := b.Create(ctx, "b", nil)
		require.ErrorContains(t, err, "ConditionalRequestConflict")
		assert.NotErrorIs(t, err, fs.ErrExist)
	})

	t.Run("a put whose answer was lost has succeeded", func(t *testing.T) {
		var lose atomic.Bool
		b := open(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) bool {
			if r.Method != http.MethodPut || !lose.Swap(false) {
				return false
			}
			minio.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return true
		})
		lose.Store(true)
		require.NoError(t, b.Create(ctx, "a", []byte("0")))
		require.ErrorIs(t, b.Create(ctx, "a", []byte("0")), fs.ErrExist, "equal bytes from another put")
		lose.Store(true)
		require.NoError(t, b.Edit(ctx, "a", 10, grow))
		holds(t, b, "0+")
	})

	t.Run("an edit gives up", func(t *testing.T) {
		b := open(t, refusing(http.StatusPreconditionFailed, conditionFailed, hasHeader("If-Match")))
		require.NoError(t, b.Create(ctx, "a", []byte("0")))
		var attempts int
		began := time.Now()
		err := b.Edit(ctx, "a", 10, func(old []byte) ([]byte, error) {
			attempts++
			require.Less(t, attempts, 10)
			return grow(old)
		})
		require.ErrorContains(t, err, "If-Match does not work")
		assert.Greater(t, time.Since(began), 500*time.Millisecond, "it pauses")
	})

	t.Run("Ceph refuses a quoted ETag", func(t *testing.T) {
		b := open(t, refusing(http.StatusPreconditionFailed, conditionFailed, func(r *http.Request) bool {
			return strings.Contains(r.Header.Get("If-Match"), `"`)
		}))
		require.NoError(t, b.Probe(ctx, true))
		require.NoError(t, b.Create(ctx, "a", []byte("0")))
		require.NoError(t, b.Edit(ctx, "a", 10, grow))
		holds(t, b, "0+")
	})

	t.Run("replicas probe at once, and leave two versions", func(t *testing.T) {
		b := open(t, func(http.ResponseWriter, *http.Request, http.Handler) bool { return false })
		var starts errgroup.Group
		for range 10 {
			starts.Go(func() error { return b.Probe(ctx, true) })
		}
		require.NoError(t, starts.Wait())
		require.NoError(t, b.Probe(ctx, true))
		history, err := b.History(ctx, probeName)
		require.NoError(t, err)
		assert.Len(t, history, 2)
	})

	// The header is signed, so the relay cannot take it out, and answers by itself.
	ignoring := func(header string) func(http.ResponseWriter, *http.Request, http.Handler) bool {
		return func(_ http.ResponseWriter, r *http.Request, minio http.Handler) bool {
			if r.Header.Get(header) != "" {
				minio.ServeHTTP(httptest.NewRecorder(), r)
			}
			return r.Header.Get(header) != ""
		}
	}
	listsVersions := func(r *http.Request) bool { return r.URL.Query().Has("versions") }
	for _, test := range []struct {
		want   string
		answer func(http.ResponseWriter, *http.Request, http.Handler) bool
	}{
		{"If-None-Match.*ignored", ignoring("If-None-Match")},
		{"If-None-Match.*NotImplemented", refusing(http.StatusBadRequest, "NotImplemented", hasHeader("If-None-Match"))},
		{"If-Match.*ignored", ignoring("If-Match")},
		{"If-Match.*refused", refusing(http.StatusPreconditionFailed, conditionFailed, hasHeader("If-Match"))},
		{"ListObjectVersions.*NotImplemented", refusing(http.StatusNotImplemented, "NotImplemented", listsVersions)},
		{"ListObjectVersions.*lacks", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool { return listsVersions(r) }},
		{"GetObject.*AccessDenied", refusing(http.StatusForbidden, "AccessDenied", hasHeader("Range"))},
	} {
		t.Run("the probe finds "+test.want, func(t *testing.T) {
			assert.Regexp(t, test.want, open(t, test.answer).Probe(ctx, true))
		})
	}
}
