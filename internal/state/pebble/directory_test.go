package pebble

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
)

func open(directory string) (*Store, error) {
	return Open(Settings{Directory: directory, KeyID: statetest.KeyID, tidyEvery: 200 * time.Millisecond})
}

func newSample(t *testing.T) (directory string) {
	directory = filepath.Join(t.TempDir(), "data", "state")
	s, err := open(directory)
	require.NoError(t, err)
	statetest.WriteSample(t, s)
	require.NoError(t, s.Close())
	return directory
}

func checkSample(t *testing.T, directory string) {
	s, err := open(directory)
	require.NoError(t, err)
	statetest.CheckSample(t, s)
	require.NoError(t, s.Close())
}

func walk(directory string, visit func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(directory, func(path string, info fs.FileInfo, err error) error {
		if err == nil { // a running store removes files
			visit(path, info)
		}
		return nil
	})
}

func TestWrongStateIsRefusedAndLeftAlone(t *testing.T) {
	for _, test := range []struct{ name, file, content, want string }{
		{"a later format", identityName, `{"version":2,"fingerprint_key_id":"key-1"}`, "has format version 2, and this build reads version 1"},
		{"another key", identityName, `{"version":1,"fingerprint_key_id":"key-2"}`, `was written with fingerprint key "key-2"`},
		{"a damaged identity", identityName, `{"vers`, "state.json is damaged"},
		{"no identity", identityName, "", "state.json is missing"},
		{"no database", databaseName, "", "db is missing"},
		{"no outbox", outboxName, "", "outbox is missing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			directory := newSample(t)
			path, aside := filepath.Join(directory, test.file), filepath.Join(t.TempDir(), "aside")
			require.NoError(t, os.Rename(path, aside))
			if test.content != "" {
				require.NoError(t, os.WriteFile(path, []byte(test.content), 0o600))
			}
			for range 2 {
				_, err := open(directory)
				require.ErrorContains(t, err, test.want)
				require.ErrorContains(t, err, directory)
			}
			require.NoError(t, os.Rename(aside, path))
			checkSample(t, directory)
		})
	}
}

func TestSecondUserIsRefused(t *testing.T) {
	directory := newSample(t)
	first, err := open(directory)
	require.NoError(t, err)
	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(directory, alias))
	for _, name := range []string{directory, directory + "/", alias} {
		_, err = open(name)
		require.ErrorContains(t, err, "in use by another collector or processor", name)
	}
	require.NoError(t, first.Close())
	checkSample(t, directory)
}

func TestStateThatIsTakenAwayAcknowledgesNothing(t *testing.T) {
	for name, copied := range map[string]bool{"moved away": false, "replaced by a copy": true} {
		t.Run(name, func(t *testing.T) {
			directory := newSample(t)
			s, err := open(directory)
			require.NoError(t, err)
			defer s.Close()
			put := func() error {
				return s.Keep(t.Context(), []state.Row{{Partition: statetest.Partition(9, 9), Slot: "x"}}, nil)
			}
			require.NoError(t, os.Rename(directory, directory+".old"))
			if copied {
				require.NoError(t, os.CopyFS(directory, os.DirFS(directory+".old")))
			}
			for range 10 {
				require.ErrorContains(t, put(), "was removed or replaced while in use")
				time.Sleep(firstRetry / 2)
			}
			require.NoError(t, os.RemoveAll(directory))
			require.NoError(t, os.Rename(directory+".old", directory))
			require.Eventually(t, func() bool { return put() == nil }, time.Minute, firstRetry)
			statetest.CheckSample(t, s)
		})
	}
}

func TestFilesArePrivate(t *testing.T) {
	directory := newSample(t)
	s, err := open(directory) // which turns the log into tables
	require.NoError(t, err)
	require.NoError(t, s.Close())
	files := 0
	walk(filepath.Dir(directory), func(path string, info fs.FileInfo) {
		files++
		require.Zero(t, info.Mode().Perm()&0o077, path)
	})
	require.Greater(t, files, 10)
}

func TestDamagedBatchComesWithoutItsBody(t *testing.T) {
	directory := newSample(t)
	s, err := open(directory)
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, os.Truncate(s.outbox.path(1), headerSize+1))
	var body []byte
	found, err := s.Deliver(t.Context(), func(p state.Batch) error { body = p.Body; return nil })
	require.NoError(t, err)
	require.True(t, found)
	require.Empty(t, body)
}

func TestDamagedDatabaseIsNamed(t *testing.T) {
	for _, pattern := range []string{"*.sst", "*.blob", "*.log", "MANIFEST-*"} {
		for name, damage := range map[string]func(path string) error{
			"missing":   os.Remove,
			"cut short": func(path string) error { return os.Truncate(path, 100) },
			"changed": func(path string) error {
				content, err := os.ReadFile(path)
				content[20]++
				return errors.Join(err, os.WriteFile(path, content, 0o600))
			},
		} {
			if name == "cut short" && (pattern == "*.log" || pattern == "MANIFEST-*") {
				continue // these grow at their ends, where a crash may leave them so
			}
			t.Run(pattern+" "+name, func(t *testing.T) {
				directory := t.TempDir()
				s, err := open(directory)
				require.NoError(t, err)
				for i := range 6 {
					partition := statetest.Partition(i, 1)
					require.NoError(t, s.Keep(t.Context(), []state.Row{{Partition: partition, Slot: "x", Value: make([]byte, 20_000)}}, []state.Timer{statetest.Seal(1, partition)}))
					if i == 0 {
						require.NoError(t, s.current.Flush())
					}
				}
				require.NoError(t, s.Close())
				files, err := filepath.Glob(filepath.Join(directory, databaseName, pattern))
				require.NoError(t, err)
				require.NoError(t, damage(files[len(files)-1]))

				if s, err = open(directory); err == nil {
					_, err = s.Sweep(t.Context(), statetest.Due(1), statetest.Forward(t.Context()))
					_ = s.Close() // it repeats the failure
				}
				require.ErrorContains(t, err, restoreHint)
			})
		}
	}
}

func TestGoingOnWithoutTheLog(t *testing.T) {
	directory := newSample(t)
	s, err := open(directory) // which turns the log into tables
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.NoError(t, os.Remove(s.current.fence.log.Load().name))
	_, err = open(directory)
	require.ErrorContains(t, err, "make an empty 000000.log")
	require.NoError(t, os.WriteFile(filepath.Join(directory, databaseName, "000000.log"), nil, 0o600))
	checkSample(t, directory)
}

func TestStateShrinksWhenIdle(t *testing.T) {
	for name, restart := range map[string]bool{"in the same life": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			size := func() (total int64) {
				walk(directory, func(_ string, info fs.FileInfo) { total += info.Size() })
				return total
			}
			s, err := open(directory)
			require.NoError(t, err)
			defer func() { require.NoError(t, s.Close()) }()
			rows := make([]state.Row, 30_000)
			for i := range rows {
				rows[i] = state.Row{Partition: statetest.Partition(i, 1), Slot: "x", Value: make([]byte, 300)}
			}
			require.NoError(t, s.Keep(t.Context(), rows, []state.Timer{statetest.Expire(1, rows[0].Partition)}))
			require.NoError(t, s.current.Flush())
			require.Greater(t, size(), int64(9_000_000))

			// The few rows that stay must not hold on to the files of the rest.
			_, err = s.Sweep(t.Context(), statetest.Due(1), func([]state.Timer, state.Reader) (state.Changes, error) {
				return state.Changes{Delete: rows[300:]}, nil
			})
			require.NoError(t, err)
			if restart {
				require.NoError(t, s.Close())
				s, err = open(directory)
				require.NoError(t, err)
			}
			for deadline := time.Now().Add(30 * time.Second); size() > 500_000; time.Sleep(100 * time.Millisecond) {
				require.True(t, time.Now().Before(deadline), "%d bytes are left", size())
			}
		})
	}
}

func TestScrubReachesEveryLevel(t *testing.T) {
	directory := t.TempDir()
	s, err := open(directory)
	require.NoError(t, err)
	var erased []state.Row
	for level := range 3 {
		rows := make([]state.Row, 2000)
		for i := range rows {
			rows[i] = state.Row{Partition: statetest.Partition(i, level), Slot: "x", Value: make([]byte, 50+i%2*300)}
		}
		erased = append(erased, rows[1000:1002]...) // one in a table, and one in a blob file
		copy(rows[1000].Value, "usr_forget_me")
		copy(rows[1001].Value, "usr_forget_me")
		require.NoError(t, s.Keep(t.Context(), rows, []state.Timer{statetest.Seal(1, rows[0].Partition)}))
		switch level {
		case 0:
			require.NoError(t, s.current.Compact(t.Context(), []byte{0}, []byte{0xff}, false))
		case 1:
			require.NoError(t, s.current.Flush())
		}
	}
	_, err = s.Sweep(t.Context(), statetest.Due(1), func([]state.Timer, state.Reader) (state.Changes, error) {
		return state.Changes{Delete: erased}, nil
	})
	require.NoError(t, err)
	require.NoError(t, s.Scrub(t.Context()))
	left, err := s.Partitions(t.Context(), state.Partition{}, 10_000)
	require.NoError(t, err)
	require.Greater(t, len(left), 5990)
	require.NoError(t, s.Close())
	walk(directory, func(path string, _ fs.FileInfo) {
		content, _ := os.ReadFile(path) // a folder has none
		require.False(t, bytes.Contains(content, []byte("usr_forget_me")), path)
	})
}
