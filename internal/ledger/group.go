package ledger

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// A group index has the form of an index, with the keys of its runs' indexes and no
// line numbers. A search that finds no key there skips all those runs.

// EncodeGroupIndex fails with errNoIndex unless each of the runs has a usable index.
func (l *Ledger) EncodeGroupIndex(ctx context.Context, runs []Segment) ([]byte, error) {
	var group IndexBuilder
	group.Reset(runs[0].First)
	err := inorder.Collect(runs, func(run Segment) ([]uint64, error) { return l.indexKeys(ctx, run) }, func(keys []uint64) error {
		for _, key := range keys {
			group.entries = append(group.entries, key<<lineBits)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return group.Encode(runs[0].Chain, &Position{})
}

// indexKeys returns every key in a run's index.
func (l *Ledger) indexKeys(ctx context.Context, run Segment) (keys []uint64, err error) {
	x, err := l.openIndex(ctx, run)
	if err != nil {
		return nil, err
	}
	if x.whole, err = l.Backend.Read(ctx, x.name, 0, MaxSegmentBytes); err != nil {
		return nil, err
	}
	for i := range buckets {
		entries, err := x.section(ctx, i)
		if err != nil {
			return nil, err
		}
		for ; len(entries) >= entryBytes; entries = entries[entryBytes:] {
			keys = append(keys, uint64(i)<<32|uint64(binary.BigEndian.Uint32(entries)))
		}
	}
	return keys, nil
}

// sift leaves out the segments that a group index shows to hold none of the keys.
func (l *Ledger) sift(ctx context.Context, keys []uint64, segments []Segment) (left []Segment) {
	var groups [][]Segment
	for len(segments) > 0 {
		first := segments[0]
		n := slices.IndexFunc(segments, func(s Segment) bool { return s.Chain != first.Chain || s.Group != first.Group })
		if n < 0 {
			n = len(segments)
		}
		groups, segments = append(groups, segments[:n]), segments[n:]
	}
	// Neither function fails: without its group index, a group is searched.
	_ = inorder.Collect(groups, func(group []Segment) ([]Segment, error) {
		if first := group[0]; first.Group.Until > 0 && len(group) > 1 {
			if x, err := l.readIndex(ctx, first.Chain, first.Group.First, first.Group.File(first.Chain, GroupSuffix)); err == nil {
				if found, err := x.lookup(ctx, keys); err == nil && len(found) == 0 {
					return nil, nil
				}
			}
		}
		return group, nil
	}, func(group []Segment) error {
		left = append(left, group...)
		return nil
	})
	return left
}
