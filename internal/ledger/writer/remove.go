package writer

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Unfinished reports whether a segment, of which admin records declare so many records
// removed, may still need Remove. Remove writes the index last.
func (e *Editor) Unfinished(ctx context.Context, s ledger.Segment, declared int64) bool {
	summary, ok := e.Ledger.Summary(ctx, s)
	return !ok || s.Leftover || summary.End-summary.First-summary.Records < declared
}

// Remove turns records of one segment into tombstones, and takes them out of
// its index. Anchored admin records must have declared them. A crash leaves all of them
// or none, and at worst no index.
func (e *Editor) Remove(ctx context.Context, s ledger.Segment, ranges []record.Range) error {
	return locked(ctx, e.segments, func() error {
		if err := e.current(ctx); err != nil {
			return err
		}
		return e.segments.remove(ctx, e, s, ranges)
	})
}

// Obstacles returns what would keep each record of a segment from being removed:
// nil, or an error that matches blob.ErrLocked or ErrDamaged.
func (e *Editor) Obstacles(ctx context.Context, s ledger.Segment) (func(sequence int64) error, error) {
	return e.segments.obstacles(ctx, s)
}

// syncNamed makes durable the chains that admin records are about to name. A power cut
// could otherwise give their sequences to other records.
func (e *Editor) syncNamed(ctx context.Context, adminRecords []*record.Event) (err error) {
	synced := map[string]bool{}
	for _, adminRecord := range adminRecords {
		for _, r := range adminRecord.Ledger.Ranges {
			if err == nil && !synced[r.ChainID] {
				synced[r.ChainID], err = true, e.segments.sync(ctx, r.ChainID)
			}
		}
	}
	return err
}

// replaceWithTombstones returns a segment's lines with the ranges turned into tombstones.
func replaceWithTombstones(content ledger.Content, ranges []record.Range) ([]byte, error) {
	lines := slices.Collect(bytes.Lines(content.Data))
	for _, r := range ranges {
		var digest ledger.RangeDigest
		for sequence := r.Sequence; sequence < r.Sequence+r.Count; sequence++ {
			i := sequence - content.First
			if i >= int64(len(lines)) {
				return nil, fmt.Errorf("%w: %s has no record %d", ledger.ErrDamaged, content.Name(), sequence)
			}
			line := ledger.Line{Chain: content.Chain, Sequence: sequence, Bytes: lines[i][:len(lines[i])-1]}
			entry, err := line.Parse()
			if err != nil {
				return nil, line.Damaged(err)
			}
			digest.Add(&entry.Claims)
			lines[i] = entry.Claims.AppendLine(nil)
		}
		if digest.String() != r.Digest {
			return nil, fmt.Errorf("%w: %s no longer holds the records that were chosen", ledger.ErrDamaged, content.Name())
		}
	}
	return bytes.Join(lines, nil), nil
}
