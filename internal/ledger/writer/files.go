package writer

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// files keeps each chain as files that grow, and are compressed when full.
type files struct {
	blob.Appender
	ledger *ledger.Ledger
}

func (files) shared() bool { return false }

func (f files) pin() (blob.Store, error) { return f.Pin(writerLock) }

func (f files) append(_ context.Context, c *chainWriter, _ []*record.Event, _ time.Time) error {
	return f.Append(c.openSegment().Name(), c.size, c.batch.Lines)
}

// close compresses the open segment. A crash before the last step leaves the
// open file whole, perhaps beside the closed one, which load then prefers.
func (f files) close(ctx context.Context, c *chainWriter) error {
	segment := c.openSegment()
	compressed, err := compressFile(f, segment.Name(), c.size)
	if err != nil {
		return err
	}
	index, err := c.index.Encode(c.id, &c.end)
	if err != nil {
		return err
	}
	if err := f.Replace(ctx, segment.File(ledger.IndexSuffix), index); err != nil {
		return err
	}
	if err := f.replaceOpen(ctx, segment, compressed); err != nil {
		return err
	}
	segment.Closed = true
	c.remember(segment)
	c.startSegment()
	return nil
}

// compressFile streams a file through the encoder. Fresh memory for a whole
// segment would cost half as much time again as compressing it.
func compressFile(from blob.Appender, name string, size int64) ([]byte, error) {
	stream := streams.Get().(*zstd.Encoder)
	defer streams.Put(stream)
	compressed := bytes.NewBuffer(make([]byte, 0, size/6))
	stream.ResetContentSize(compressed, size)
	err := from.Copy(stream, name, size)
	if err == nil {
		err = stream.Close()
	}
	return compressed.Bytes(), err
}

// replaceOpen puts a closed segment in the place of the open one.
func (f files) replaceOpen(ctx context.Context, s ledger.Segment, compressed []byte) error {
	if err := f.Replace(ctx, s.File(ledger.ClosedSuffix), compressed); err != nil {
		return err
	}
	return f.Remove(ctx, s.File(ledger.OpenSuffix))
}

// finish leaves the open segment open, as the next writer goes on with it.
func (files) finish(context.Context, *chainWriter) error { return nil }

func (f files) repair(ctx context.Context, found tail) error {
	for _, segment := range found.chain.Segments {
		if !segment.Leftover {
			continue
		}
		if err := f.dropLeftover(ctx, segment); err != nil {
			return err
		}
	}
	if found.open == nil {
		return nil
	}
	// What was read may be only in the page cache. Writing it again makes it
	// durable, and cuts off a torn line.
	return f.Rewrite(found.open.Name(), found.open.Data)
}

// dropLeftover finishes the closing of a segment. It writes the closed file again,
// because its name may not be durable yet.
func (f files) dropLeftover(ctx context.Context, s ledger.Segment) error {
	content, err := readToChange(ctx, f.ledger, s)
	if err != nil {
		return err
	}
	return f.replaceOpen(ctx, s, encoder().EncodeAll(content.Data, nil))
}

func (f files) sync(ctx context.Context, id string) error {
	chain, err := f.ledger.Chain(ctx, id)
	if err != nil || len(chain.Segments) == 0 {
		return err
	}
	content, err := readToChange(ctx, f.ledger, chain.Segments[len(chain.Segments)-1])
	if err != nil || content.Closed {
		return err
	}
	return f.Rewrite(content.Name(), content.Data)
}

func (f files) create(ctx context.Context, _, name string, data []byte, _ blob.Lock) error {
	return f.Create(ctx, name, data)
}

func (f files) appendNote(name string, size int64, note []byte) (bool, error) {
	if size == 0 || size >= ledger.CheckpointFileBytes {
		return false, nil
	}
	return true, f.Append(name, size, note)
}

func (files) obstacles(context.Context, ledger.Segment) (func(int64) error, error) {
	return func(int64) error { return nil }, nil
}

func (files) setHolds(context.Context, ledger.Segment, []int64, []int64, func(*record.Event) bool) error {
	return nil
}

func (f files) remove(ctx context.Context, _ *Editor, s ledger.Segment, ranges []record.Range) error {
	chain, err := f.ledger.Chain(ctx, s.Chain) // The segment may have been closed since.
	if err != nil {
		return err
	}
	i := slices.IndexFunc(chain.Segments, func(other ledger.Segment) bool { return other.First == s.First })
	if i < 0 {
		return fmt.Errorf("%w: %s is gone", ledger.ErrDamaged, s.Name())
	}
	content, err := f.ledger.Read(ctx, chain.Segments[i], nil)
	if err != nil {
		return err
	}
	if content.Data, err = replaceWithTombstones(content, ranges); err != nil {
		return err
	}
	return f.rewrite(ctx, f.ledger.Tree(chain), i, content)
}

// rewrite gives segment i new lines with the same hashes, and leaves no other
// file with the old ones.
func (f files) rewrite(ctx context.Context, tree *ledger.Tree, i int, content ledger.Content) (err error) {
	if content.Leftover {
		if err := f.dropLeftover(ctx, content.Segment); err != nil {
			return err
		}
	}
	var index []byte
	data := content.Data
	if content.Closed {
		if index, err = buildIndex(ctx, tree, i, content); err != nil {
			return err
		}
		data = encoder().EncodeAll(data, nil)
	}
	names, err := blob.List(ctx, f, content.Chain)
	for _, name := range names {
		name = content.Chain + "/" + name
		leftover := strings.HasPrefix(name, content.File(".")) && strings.HasSuffix(name, durable.TempSuffix)
		if err == nil && (leftover || name == content.File(ledger.IndexSuffix)) {
			err = f.Remove(ctx, name)
		}
	}
	if err == nil {
		err = f.Replace(ctx, content.Name(), data)
	}
	if err != nil || index == nil {
		return err
	}
	return f.Replace(ctx, content.File(ledger.IndexSuffix), index)
}
