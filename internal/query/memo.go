package query

import (
	"context"
	"sync"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

const (
	// memoPiece covers the parts of an index, and no segment.
	memoPiece = 16 << 10
	memoBytes = 4 << 20
)

// memo remembers small reads. One question goes through every index several
// times, and opening the files is most of its cost.
type memo struct {
	blob.Appender

	mu     sync.Mutex // guards all below
	pieces map[piece][]byte
	size   int
}

type piece struct {
	name          string
	offset, limit int64
}

// remembering returns the ledger with a memo, if it is in a directory.
func remembering(l *ledger.Ledger) *ledger.Ledger {
	if dir, ok := l.Backend.(blob.Appender); ok {
		return &ledger.Ledger{Backend: &memo{Appender: dir, pieces: map[piece][]byte{}}}
	}
	return l
}

func (m *memo) Read(ctx context.Context, name string, offset, limit int64) ([]byte, error) {
	key := piece{name, offset, limit}
	m.mu.Lock()
	data, known := m.pieces[key]
	m.mu.Unlock()
	if known {
		return data, nil
	}
	data, err := m.Appender.Read(ctx, name, offset, limit)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && limit <= memoPiece && m.size < memoBytes {
		m.pieces[key], m.size = data, m.size+len(data)+len(name)
	}
	return data, err
}
