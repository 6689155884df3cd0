package writer

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// segmentBytes is the size at which a segment is closed. Reading one record
// costs the decompression of this much.
const segmentBytes = 8 << 20

// segments is how chains are kept in a store: as files that grow, or as one object
// for each batch and checkpoint.
type segments interface {
	blob.Store
	// shared reports whether replicas write side by side, each start to new chains.
	// If not, one writer at a time goes on with the same chains.
	shared() bool
	// pin returns the store as it is now, which nothing else may take the place of.
	pin() (blob.Store, error)
	// occupy is pin for a Writer, and keeps other writers out if it must.
	occupy(w *Writer) (blob.Store, error)
	// writerID returns the id that names a Writer's chains, and marks a new ledger with its format.
	writerID(ctx context.Context, host string) (string, error)
	// lock waits until nobody else changes the ledger.
	lock(ctx context.Context) (io.Closer, error)

	// append stores the chain's signed batch, which holds the events.
	append(ctx context.Context, c *chainWriter, events []*record.Event, now time.Time) error
	// close indexes the chain's open segment, and starts the next.
	close(ctx context.Context, c *chainWriter) error
	// finish indexes all of a chain that is not going to grow.
	finish(ctx context.Context, c *chainWriter) error
	// repair makes durable what load found.
	repair(ctx context.Context, found tail) error
	// sync makes a chain's last records durable, which a killed writer may not have.
	sync(ctx context.Context, chain string) error
	// create makes a file of a chain, under its lock if the store has locks.
	create(ctx context.Context, chain, name string, data []byte, lock blob.Lock) error
	// appendNote adds to a file of checkpoints, or reports that a new one is needed.
	appendNote(name string, size int64, note []byte) (bool, error)

	// These three do the work of the Editor's methods of the same names.
	remove(ctx context.Context, e *Editor, s ledger.Segment, ranges []record.Range) error
	obstacles(ctx context.Context, s ledger.Segment) (func(sequence int64) error, error)
	setHolds(ctx context.Context, s ledger.Segment, touched, keep []int64, inForce func(*record.Event) bool) error
}

// segmentsOf is the one place that asks which kind a store is.
func segmentsOf(store blob.Store) segments {
	if appender, ok := store.(blob.Appender); ok {
		return files{appender, &ledger.Ledger{Backend: store}}
	}
	return objects{store.(blob.Bucket), &ledger.Ledger{Backend: store}}
}

var (
	encoder = sync.OnceValue(newEncoder)
	streams = sync.Pool{New: func() any { return newEncoder() }}
)

func newEncoder() *zstd.Encoder {
	// The options are valid. Records repeat their neighbours, so a larger window only takes time and memory.
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(64<<10))
	return e
}
