// Package ledgertest writes real ledgers for tests.
package ledgertest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

// Site is a folder with keys, a ledger and anchors, and a clock that stands still.
type Site struct {
	// Keys, Ledger and Anchors are directories.
	Keys, Ledger, Anchors string
	Registry              *keys.Registry
	// Now is the time that writers see.
	Now time.Time
	// Settings may be changed before a writer is opened.
	Settings writer.Settings
}

// New makes keys in root/keys. The ledger goes to root/ledger, its anchors to root/anchors.
func New(tb testing.TB, root string) *Site {
	tb.Helper()
	s := &Site{
		Keys: filepath.Join(root, "keys"), Ledger: filepath.Join(root, "ledger"), Anchors: filepath.Join(root, "anchors"),
		Now: recordtest.Start.Add(time.Hour),
	}
	var err error
	s.Registry, err = keys.Init(s.Keys)
	require.NoError(tb, err)
	signer, err := signer.OpenKeyFile(filepath.Join(s.Keys, keys.SigningFile))
	require.NoError(tb, err)
	s.Settings = writer.Settings{
		Ledger: dir.New(durable.OS, s.Ledger), Anchors: dir.New(durable.OS, s.Anchors),
		Signer: signer, Now: func() time.Time { return s.Now },
	}
	return s
}

// Start opens a writer and writes its first checkpoint, as a collector does.
func (s *Site) Start(tb testing.TB) *writer.Writer {
	tb.Helper()
	w, err := writer.Open(tb.Context(), s.Settings)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, w.Abandon()) })
	require.NoError(tb, w.Checkpoint(tb.Context()))
	return w
}

// Write starts a writer, stores the events and stops it.
func (s *Site) Write(tb testing.TB, events ...record.Event) {
	tb.Helper()
	w := s.Start(tb)
	require.NoError(tb, w.Append(tb.Context(), events, time.Time{}))
	require.NoError(tb, w.Close(tb.Context()))
}

// Events returns n sample actions from number first on: of each ten, one is
// denied, two are approved by a person and seven are allowed.
func Events(first, n int) []record.Event {
	events := make([]record.Event, n)
	for i := range events {
		switch number := first + i; number % 10 {
		case 0:
			events[i] = recordtest.Denied(number)
		case 1, 2:
			events[i] = recordtest.Approved(number)
		default:
			events[i] = recordtest.Allowed(number)
		}
	}
	return events
}
