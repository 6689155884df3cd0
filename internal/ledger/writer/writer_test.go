package writer_test

import (
	"bytes"
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

func valid(t *testing.T, site *ledgertest.Site) *verify.Report {
	t.Helper()
	return requireValid(t, site, filepath.Dir(site.Ledger))
}

func copyDir(t *testing.T, from string) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(to, os.DirFS(from)))
	return to
}

func TestAnEventIsStoredOnce(t *testing.T) {
	site, ctx := newSite(t), t.Context()
	events, began := ledgertest.Events(0, 120), site.Now
	events[119].Scope.RetentionClass = "short"
	site.Settings.Classes = []string{"short"}
	w := site.Start(t)
	require.NoError(t, w.Append(ctx, append(events[:2:2], events[0]), time.Time{}))
	require.NoError(t, w.Append(ctx, events[:60], time.Time{}))
	site.Now = site.Now.Add(time.Hour)
	require.NoError(t, w.Append(ctx, events[50:], time.Time{}))
	require.NoError(t, w.Abandon())

	// The class is gone from the configuration, and its event would now go elsewhere.
	site.Settings.Classes = nil
	w = site.Start(t)
	require.NoError(t, w.Append(ctx, events[115:], time.Time{}), "from the tails")
	require.NoError(t, w.Append(ctx, events, began), "from the indexes")
	w.ForgetRecent()
	require.NoError(t, w.Append(ctx, events, began), "from the open segments")
	require.NoError(t, w.Close(ctx))
	assert.ElementsMatch(t, eventIDs(events), storedIDs(t, site.Settings.Ledger))
	valid(t, site)
}

func TestARepeatIsFoundBeforeTheLatestSegments(t *testing.T) {
	site, ctx, events := newSite(t), t.Context(), ledgertest.Events(0, writer.LatestSegments+10)
	settings := onMemory(site, durabletest.New())
	settings.SegmentBytes = 1
	for range 2 {
		w, err := writer.Open(ctx, settings)
		require.NoError(t, err)
		require.NoError(t, w.Append(ctx, events, site.Now))
		w.ForgetRecent()
		require.NoError(t, w.Append(ctx, events, site.Now))
		require.NoError(t, w.Abandon())
	}
	assert.Equal(t, eventIDs(events), storedIDs(t, settings.Ledger))
}

func TestStartNamesTheRecordWithADamagedSignature(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, ledgertest.Events(0, 600)...)
	editFile(t, glob(t, site.Ledger, "*/*.jsonl")[0], func(data []byte) []byte {
		line := bytes.Split(data, []byte("\n"))[300]
		copy(line[bytes.LastIndex(line, []byte(`"value":"`)):], `"value":"damaged`)
		return data
	})
	_, err := writer.Open(t.Context(), site.Settings)
	require.ErrorContains(t, err, "sequence 300: the signature does not fit")
}

func TestAnEventIsStoredOnceAfterOnlyTheChainsWereRestored(t *testing.T) {
	site, events := newSite(t), ledgertest.Events(0, 41)
	site.Write(t, events[:40]...)
	require.NoError(t, os.Remove(filepath.Join(site.Ledger, ledger.FormatFile)))
	w := site.Start(t)
	require.NoError(t, w.Append(t.Context(), events, site.Now))
	require.NoError(t, w.Close(t.Context()))
	assert.ElementsMatch(t, eventIDs(events), storedIDs(t, site.Settings.Ledger))
	assert.Len(t, valid(t, site).Chains, 2)
}

func TestOnlyConfiguredClassesBecomePaths(t *testing.T) {
	site := newSite(t)
	site.Settings.Classes = []string{"ten-years"}
	events := ledgertest.Events(0, 4)
	for i, class := range []string{"ten-years", "../../escape", "ledger", "Ten-Years"} {
		events[i].Scope.RetentionClass = class
	}
	site.Write(t, events...)
	sizes := map[string]int64{}
	for _, chain := range valid(t, site).Chains {
		sizes[ledger.ClassOf(chain.ID)] = chain.Size
	}
	assert.Equal(t, map[string]int64{"ten-years": 1, "default": 3}, sizes)

	site.Settings.Classes = []string{"../escape"}
	_, err := writer.Open(t.Context(), site.Settings)
	assert.ErrorContains(t, err, "retention class")
}

func TestInvalidEventGetsAStandIn(t *testing.T) {
	site, events := newSite(t), ledgertest.Events(1, 3)
	events[0].EventType = record.EventTypeActionDenied
	events[1].RequestedAction.Purpose = strings.Repeat("x", ledger.MaxRecordBytes)
	site.Write(t, events...)
	for i, entry := range readAll(t, site.Settings.Ledger) {
		e := &entry.Record.AuditEvent
		assert.Equal(t, events[i].Correlation, e.Correlation)
		assert.Equal(t, i < 2, e.HasFinding(record.FindingCodeSchemaInvalid))
	}
	assert.EqualValues(t, 3, valid(t, site).Records)
}

func TestTornLastLineIsRecovered(t *testing.T) {
	for name, cut := range map[string]func([]byte) []byte{
		"half a line":   func(data []byte) []byte { return data[:len(data)-900] },
		"only newline":  func(data []byte) []byte { return data[:len(data)-1] },
		"zeros":         func(data []byte) []byte { return append(data[:len(data)-900], make([]byte, 900)...) },
		"nothing there": func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			site, events := newSite(t), ledgertest.Events(0, 3)
			w := site.Start(t)
			require.NoError(t, w.Append(t.Context(), events, time.Time{}))
			require.NoError(t, w.Abandon())
			editFile(t, glob(t, site.Ledger, "*/*.jsonl")[0], cut)
			site.Write(t, events...)
			assert.Equal(t, eventIDs(events), storedIDs(t, site.Settings.Ledger))
			assert.Empty(t, valid(t, site).Notes)
		})
	}
}

func TestStartRefuses(t *testing.T) {
	last := func(files []string) string { return files[len(files)-1] }
	remove := func(t *testing.T, files ...string) {
		for _, file := range files {
			require.NoError(t, os.RemoveAll(file))
		}
	}
	for name, test := range map[string]struct {
		harm func(*testing.T, *ledgertest.Site)
		want string
	}{
		"a changed record": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, glob(t, s.Ledger, "*/*.jsonl")[0], func(data []byte) []byte { return bytes.Replace(data, []byte("940.00"), []byte("140.00"), 1) })
		}, "does not have the hash"},
		"a changed signature": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, glob(t, s.Ledger, "*/*.jsonl")[0], func(data []byte) []byte {
				copy(data[bytes.LastIndex(data, []byte(`"value":"`)):], `"value":"damaged`)
				return data
			})
		}, "the signature does not fit"},
		"a missing line": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, glob(t, s.Ledger, "*/*.jsonl")[0], func(data []byte) []byte { return data[bytes.IndexByte(data, '\n')+1:] })
		}, "does not follow"},
		"a missing segment": {func(t *testing.T, s *ledgertest.Site) { remove(t, last(glob(t, s.Ledger, "*/*.zst"))) }, "does not follow"},
		"a damaged segment": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, last(glob(t, s.Ledger, "*/*.zst")), func(data []byte) []byte { return data[:100] })
		}, "damaged ledger"},
		"a torn line that was anchored": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, glob(t, s.Ledger, "*/*.jsonl")[0], func(data []byte) []byte { return data[:len(data)-9] })
		}, "has 17 records, but"},
		"an old copy": {func(t *testing.T, s *ledgertest.Site) {
			old := copyDir(t, s.Ledger)
			s.Write(t, ledgertest.Events(100, 1)...)
			s.Settings.Ledger = dir.New(durable.OS, old)
		}, "anchors shows that it had 19"},
		"an old copy of the chains alone": {func(t *testing.T, s *ledgertest.Site) {
			old := copyDir(t, s.Ledger)
			remove(t, glob(t, old, "*.*")...)
			s.Write(t, ledgertest.Events(100, 1)...)
			s.Settings.Ledger = dir.New(durable.OS, old)
		}, "anchors shows that it had 19"},
		"a fork": {func(t *testing.T, s *ledgertest.Site) {
			fork := *s
			fork.Settings.Ledger, fork.Settings.Anchors = dir.New(durable.OS, copyDir(t, s.Ledger)), nil
			fork.Write(t, ledgertest.Events(200, 9)...)
			s.Write(t, ledgertest.Events(100, 1)...)
			s.Settings.Ledger = fork.Settings.Ledger
		}, "the first 19 records of chain"},
		"a lost ledger": {func(t *testing.T, s *ledgertest.Site) { remove(t, s.Ledger) }, "shows that it had 18 records"},
		"a clone on another host": {func(t *testing.T, s *ledgertest.Site) {
			s.Settings.Ledger, s.Settings.Host = dir.New(durable.OS, copyDir(t, s.Ledger)), "second"
		}, "is a copy of one that was written on host"},
		"a second writer": {func(t *testing.T, s *ledgertest.Site) { s.Start(t) }, "another writer is using"},
		"a clone beside the original": {func(t *testing.T, s *ledgertest.Site) {
			s.Start(t)
			s.Settings.Ledger = dir.New(durable.OS, copyDir(t, s.Ledger))
		}, "another writer is using"},
		"a later format": {func(t *testing.T, s *ledgertest.Site) {
			editFile(t, filepath.Join(s.Ledger, "ledger.json"), func([]byte) []byte { return []byte(`{"version":2}`) })
		}, "use a newer release"},
	} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			site.Write(t, ledgertest.Events(0, 18)...)
			test.harm(t, site)
			_, err := writer.Open(t.Context(), site.Settings)
			require.ErrorContains(t, err, test.want)
			assert.Contains(t, err.Error(), "; ", "a remedy follows the cause")
		})
	}
}

func TestACompressedCopyDoesNotReplaceTheOpenSegment(t *testing.T) {
	site, ctx := newSite(t), t.Context()
	w := site.Start(t)
	require.NoError(t, w.Append(ctx, ledgertest.Events(0, 1), time.Time{}))
	open := glob(t, site.Ledger, "*/*.jsonl")[0]
	early, err := os.ReadFile(open)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(open+".zst", zstd.EncodeTo(nil, early), 0o600))
	require.NoError(t, w.Append(ctx, ledgertest.Events(1, 1), time.Time{}))
	require.NoError(t, w.Abandon())

	_, err = writer.Open(ctx, site.Settings)
	require.ErrorContains(t, err, "move that file out")
	editor, err := writer.OpenEditor(ctx, site.Settings)
	require.NoError(t, err)
	require.ErrorContains(t, editor.Remove(ctx, ledger.Segment{Chain: filepath.Base(filepath.Dir(open))}, nil), "move that file out")

	require.NoError(t, os.Remove(open+".zst"))
	assert.EqualValues(t, 2, valid(t, site).Records)
}

func TestAMovedLedgerGoesOn(t *testing.T) {
	site := newSite(t)
	site.Write(t, ledgertest.Events(0, 2)...)
	site.Settings.Host = "new container"
	site.Write(t, ledgertest.Events(2, 2)...)

	restored := copyDir(t, site.Ledger)
	site.Settings.Ledger = dir.New(durable.OS, restored)
	site.Write(t, ledgertest.Events(4, 2)...)

	moved := copyDir(t, restored)
	require.NoError(t, os.Remove(filepath.Join(moved, "home.json")))
	site.Settings.Ledger, site.Settings.Host = dir.New(durable.OS, moved), "new host"
	site.Write(t, ledgertest.Events(6, 2)...)
	assert.Len(t, storedIDs(t, site.Settings.Ledger), 8)
}

func TestRunningWriterStopsAtAFork(t *testing.T) {
	site, ctx := newSite(t), t.Context()
	w := site.Start(t)
	clone := *site
	clone.Settings.Ledger = dir.New(durable.OS, copyDir(t, site.Ledger))
	require.NoError(t, os.Remove(filepath.Join(site.Anchors, "writer.lock")), "as if locks did not reach across hosts")
	clone.Write(t, ledgertest.Events(10, 1)...)

	require.NoError(t, w.Append(ctx, ledgertest.Events(0, 2), time.Time{}))
	require.ErrorIs(t, w.Checkpoint(ctx), writer.ErrBehind)
	assert.ErrorIs(t, w.Append(ctx, ledgertest.Events(2, 1), time.Time{}), writer.ErrBehind)
}

func TestRunningWriterStopsWhenRecordsVanish(t *testing.T) {
	site, ctx := newSite(t), t.Context()
	w := site.Start(t)
	require.NoError(t, w.Append(ctx, ledgertest.Events(0, 2), time.Time{}))
	editFile(t, glob(t, site.Ledger, "*/*.jsonl")[0], func(data []byte) []byte { return data[:bytes.IndexByte(data, '\n')+1] })
	assert.ErrorContains(t, w.Append(ctx, ledgertest.Events(2, 1), time.Time{}), "no longer holds the 2 records")
}

func TestAnotherKeyNeedsTheRegistry(t *testing.T) {
	site, other := newSite(t), newSite(t)
	site.Write(t, ledgertest.Events(0, 2)...)
	site.Settings.Signer = other.Settings.Signer
	w, err := writer.Open(t.Context(), site.Settings)
	require.NoError(t, err)
	require.ErrorIs(t, w.Append(t.Context(), ledgertest.Events(2, 1), time.Time{}), signer.ErrWrongKey)
	require.ErrorIs(t, w.Close(t.Context()), signer.ErrWrongKey)

	site.Registry.Keys = append(site.Registry.Keys, other.Registry.Keys...)
	both, err := site.Registry.Marshal()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(other.Keys, keys.RegistryFile), both, 0o600))
	site.Settings.Signer, err = signer.OpenKeyFile(filepath.Join(other.Keys, keys.SigningFile))
	require.NoError(t, err)
	site.Write(t, ledgertest.Events(2, 1)...)
	assert.EqualValues(t, 3, valid(t, site).Records)
}

func TestClocksMayJump(t *testing.T) {
	site := newSite(t)
	for i, years := range []int{0, 30, -60, 30} {
		site.Now = site.Now.AddDate(years, 0, 0)
		site.Write(t, ledgertest.Events(7*i, 7)...)
	}
	assert.EqualValues(t, 28, valid(t, site).Chains[0].Anchored)
}

// writeOnce is as much of a bucket, over a directory, as appending needs.
type writeOnce struct {
	blob.Store
	unused
}

// unused puts a bucket's methods one level below those of the directory.
type unused struct{ blob.Bucket }

func (b writeOnce) CreateLocked(ctx context.Context, name string, data []byte, _ blob.Lock) error {
	return b.Create(ctx, name, data)
}

func (b writeOnce) Entries(ctx context.Context, folder, after string, _ int32) iter.Seq2[blob.Entry, error] {
	return func(yield func(blob.Entry, error) bool) {
		names, err := blob.List(ctx, b, folder)
		if err != nil {
			yield(blob.Entry{}, err)
			return
		}
		for _, name := range names {
			if name > after && !yield(blob.Entry{Name: name}, nil) {
				return
			}
		}
	}
}

func TestWriteOnceBackend(t *testing.T) {
	site, ctx, events := newSite(t), t.Context(), ledgertest.Events(0, 9)
	for name, fault := range faults {
		for n := 1; ; n++ {
			memory := durabletest.New()
			settings := onMemory(site, memory)
			settings.Ledger, settings.Anchors = writeOnce{Store: settings.Ledger}, writeOnce{Store: settings.Anchors}
			first, err := writer.Open(ctx, settings)
			require.NoError(t, err)
			second, err := writer.Open(ctx, settings)
			require.NoError(t, err)
			require.NoError(t, second.Append(ctx, events[8:], time.Time{}))
			require.NoError(t, second.Close(ctx))

			happened := failOnce(memory, n, fault)
			for _, batch := range [][]record.Event{events[:2], events[2:8]} {
				if first.Append(ctx, batch, time.Time{}) != nil || first.Checkpoint(ctx) != nil {
					require.NoError(t, first.Append(ctx, batch, time.Time{}), name, n)
					require.NoError(t, first.Checkpoint(ctx), name, n)
				}
			}
			require.ElementsMatch(t, eventIDs(events), storedIDs(t, settings.Ledger), name, n)
			if !happened() {
				assert.Len(t, requireValidInMemory(t, site, memory).Chains, 2)
				break
			}
		}
	}
}
