package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
)

func TestConformance(t *testing.T) {
	// With little memory for the index, nearly every commit writes and merges tables.
	for name, memory := range map[string]int{"index in memory": 0, "index in tables": 2} {
		t.Run(name, func(t *testing.T) {
			statetest.Run(t, func(t *testing.T) statetest.Opener {
				disk := durabletest.New()
				return func(keyID string) (state.Store, error) {
					return Open(t.Context(), Settings{Directory: "/state", KeyID: keyID, FS: disk, IndexMemory: memory})
				}
			})
		})
	}
}

func open(t *testing.T, directory string) (*Store, error) {
	return Open(t.Context(), Settings{Directory: directory, KeyID: statetest.KeyID, IndexMemory: 1})
}

func with(t *testing.T, directory string, use func(*testing.T, state.Store, state.Lease)) {
	s, err := open(t, directory)
	require.NoError(t, err)
	lease, err := s.Lease(t.Context())
	require.NoError(t, err)
	use(t, s, lease)
	lease.Close()
	require.NoError(t, s.Close())
}

func newSample(t *testing.T) (directory string) {
	directory = filepath.Join(t.TempDir(), "data", "state")
	with(t, directory, statetest.WriteSample)
	return directory
}

func first(t *testing.T, directory, pattern string) string {
	names, err := filepath.Glob(filepath.Join(directory, pattern))
	require.NoError(t, err)
	return names[0]
}

func TestWrongStateIsRefusedAndLeftAlone(t *testing.T) {
	for _, test := range []struct{ name, file, content, want string }{
		{"a later format", identityName, `{"version":3,"fingerprint_key_id":"key-1"}`, "has format version 3, and this build reads versions 1 to 2"},
		{"another key", identityName, `{"version":2,"fingerprint_key_id":"key-2"}`, `was written with fingerprint key "key-2"`},
		{"format 1 without its log", identityName, `{"version":1,"fingerprint_key_id":"key-1"}`, "db/*.log is missing"},
		{"a damaged identity", identityName, `{"vers`, "state.json is damaged"},
		{"no identity", identityName, "", "state.json is missing"},
		{"no manifest", manifestName, "", "MANIFEST is missing"},
		{"a damaged manifest", manifestName, "12345678{}", "MANIFEST is damaged"},
		{"no log", "log/*", "", ".requests is missing"},
		{"a log that is cut short", "log/*", "x", ".requests is missing or cut short"},
		{"no rows", "rows/*.rows", "", ".rows is missing"},
		{"no outbox", outboxName, "", "outbox is missing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			directory := newSample(t)
			path, aside := first(t, directory, test.file), filepath.Join(t.TempDir(), "aside")
			require.NoError(t, os.Rename(path, aside))
			if test.content != "" {
				require.NoError(t, os.WriteFile(path, []byte(test.content), 0o600))
			}
			for range 2 {
				_, err := open(t, directory)
				require.ErrorContains(t, err, test.want)
				require.ErrorContains(t, err, directory)
			}
			require.NoError(t, os.Rename(aside, path))
			with(t, directory, statetest.CheckSample)
		})
	}
}

func TestAnIndexIsMadeAgain(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"missing":   os.Remove,
		"cut short": func(path string) error { return os.Truncate(path, 100) },
		"damaged": func(path string) error {
			content, err := os.ReadFile(path)
			content[10] ^= 1
			return errors.Join(err, os.WriteFile(path, content, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			directory := newSample(t)
			require.NoError(t, damage(first(t, directory, "rows/*.index")))
			for range 2 {
				with(t, directory, func(t *testing.T, _ state.Store, lease state.Lease) {
					require.Equal(t, []string{"one", "two"}, statetest.Values(t, lease, 1, 2))
				})
			}
		})
	}
}

func TestSecondUserIsRefused(t *testing.T) {
	directory := newSample(t)
	holder, err := open(t, directory)
	require.NoError(t, err)
	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(directory, alias))
	for _, name := range []string{directory, directory + "/", alias} {
		_, err = open(t, name)
		require.ErrorContains(t, err, "in use by another collector or processor", name)
	}
	require.NoError(t, holder.Close())
	with(t, directory, statetest.CheckSample)
}

func TestStateThatIsTakenAwayAcknowledgesNothing(t *testing.T) {
	for name, copied := range map[string]bool{"moved away": false, "replaced by a copy": true} {
		t.Run(name, func(t *testing.T) {
			directory := newSample(t)
			with(t, directory, func(t *testing.T, s state.Store, lease state.Lease) {
				entries := []state.Entry{statetest.Entry(s, 9, "late")}
				require.NoError(t, os.Rename(directory, directory+".old"))
				if copied {
					require.NoError(t, os.CopyFS(directory, os.DirFS(directory+".old")))
				}
				require.ErrorContains(t, s.Append(t.Context(), entries), "was removed or replaced while in use")
				require.ErrorContains(t, lease.Commit(t.Context(), &state.Changes{}), "was removed or replaced while in use")
				require.NoError(t, os.RemoveAll(directory))
				require.NoError(t, os.Rename(directory+".old", directory))
				require.NoError(t, s.Append(t.Context(), entries))
			})
			with(t, directory, func(t *testing.T, _ state.Store, lease state.Lease) {
				require.Equal(t, []string{"waiting", "late"}, statetest.Read(t, lease))
			})
		})
	}
}

func TestFilesArePrivate(t *testing.T) {
	files := 0
	require.NoError(t, filepath.Walk(filepath.Dir(newSample(t)), func(path string, info fs.FileInfo, err error) error {
		files++
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))
	require.Greater(t, files, 10)
}

func TestAnIdleStateGivesBackAllItsSpace(t *testing.T) {
	directory := newSample(t)
	with(t, directory, func(t *testing.T, s state.Store, lease state.Lease) {
		statetest.CheckSample(t, s, lease)
		require.NoError(t, lease.Commit(t.Context(), &state.Changes{Done: 1}))
		require.NoError(t, lease.Expire(t.Context(), statetest.At(21)))
		names, err := filepath.Glob(directory + "/*/*")
		require.NoError(t, err)
		require.Len(t, names, 1)
		info, err := os.Stat(names[0])
		require.NoError(t, err)
		require.Zero(t, info.Size())
	})
}

func TestAppendsGoOnWhileSegmentsComeAndGo(t *testing.T) {
	const writers, each = 4, 200
	disk := durabletest.New()
	s, err := Open(t.Context(), Settings{Directory: "/state", FS: disk})
	require.NoError(t, err)
	lease, err := s.Lease(t.Context())
	require.NoError(t, err)
	var appending sync.WaitGroup
	for range writers {
		appending.Go(func() {
			for range each {
				assert.NoError(t, s.Append(t.Context(), []state.Entry{statetest.Entry(s, 0, "x")}))
			}
		})
	}
	done := 0
	for done < writers*each/2 {
		n := min(len(statetest.Read(t, lease)), writers*each/2-done)
		require.NoError(t, lease.Commit(t.Context(), &state.Changes{Done: n}))
		require.NoError(t, lease.Expire(t.Context(), statetest.At(0)))
		done += n
	}
	appending.Wait()

	s, err = Open(t.Context(), Settings{Directory: "/state", FS: disk.PowerCut(nil)})
	require.NoError(t, err)
	lease, err = s.Lease(t.Context())
	require.NoError(t, err)
	require.Len(t, statetest.Read(t, lease), writers*each-done)
}
