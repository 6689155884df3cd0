package ledger

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/seal"
)

// A volume has the form of an index, with the keys of its runs' indexes and no
// line numbers. A search that finds no key there skips all those runs.

// createOnce is Create for a file whose name fixes its content.
func createOnce(ctx context.Context, backend Backend, name string, data []byte) error {
	if err := backend.Create(ctx, name, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// addVolumes writes volumes for the indexed runs of a chain that are in none.
func (l *Ledger) addVolumes(ctx context.Context, id string) error {
	chain, err := l.Chain(ctx, id)
	if err != nil {
		return err
	}
	done := func(s Segment) bool { return !s.indexed || s.volume.until > 0 }
	for runs := chain.Segments; len(runs) > 0; {
		n := slices.IndexFunc(runs, done)
		if n < 0 {
			n = len(runs)
		}
		if n = min(n, volumeRuns); n > 0 {
			data, err := l.encodeVolume(ctx, runs[:n])
			if err == nil {
				err = createOnce(ctx, l.Backend, span{runs[0].First, runs[n-1].Until}.file(id, volumeSuffix), data)
			}
			if err != nil && !errors.Is(err, errNoIndex) {
				return err
			}
		}
		runs = runs[max(n, 1):]
	}
	return nil
}

// renewVolumes builds a chain's volumes again, if it is in a bucket.
func (l *Ledger) renewVolumes(ctx context.Context, id string) error {
	names, err := list(ctx, l.Backend, id+indexFolder)
	for _, name := range names {
		if s, ok := parseSpan(name, volumeSuffix); ok && err == nil {
			err = l.Backend.Remove(ctx, s.file(id, volumeSuffix))
		}
	}
	if err != nil {
		return err
	}
	return l.addVolumes(ctx, id)
}

// encodeVolume fails with errNoIndex unless each of the runs has a usable index.
func (l *Ledger) encodeVolume(ctx context.Context, runs []Segment) ([]byte, error) {
	var volume indexBuilder
	volume.reset(runs[0].First)
	err := together(runs, func(run Segment) ([]uint64, error) { return l.indexKeys(ctx, run) }, func(keys []uint64) error {
		for _, key := range keys {
			volume.entries = append(volume.entries, key<<lineBits)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return volume.encode(runs[0].Chain, &seal.Position{})
}

// indexKeys returns every key in a run's index.
func (l *Ledger) indexKeys(ctx context.Context, run Segment) (keys []uint64, err error) {
	x, err := l.openIndex(ctx, run)
	if err != nil {
		return nil, err
	}
	data, err := l.Backend.Read(ctx, x.name, 0, maxSegmentBytes)
	if err != nil {
		return nil, err
	}
	start := uint32(headerBytes)
	for i, section := range x.Sections[:buckets] {
		if section.End < start || int(section.End) > len(data) || crc32.Checksum(data[start:section.End], castagnoli) != section.Checksum {
			return nil, errNoIndex
		}
		for entries := data[start:section.End]; len(entries) >= entryBytes; entries = entries[entryBytes:] {
			keys = append(keys, uint64(i)<<32|uint64(binary.BigEndian.Uint32(entries)))
		}
		start = section.End
	}
	return keys, nil
}

// sift leaves out the segments that a volume shows to hold none of the keys.
func (l *Ledger) sift(ctx context.Context, keys []uint64, segments []Segment) (left []Segment) {
	var groups [][]Segment
	for len(segments) > 0 {
		first := segments[0]
		n := slices.IndexFunc(segments, func(s Segment) bool { return s.Chain != first.Chain || s.volume != first.volume })
		if n < 0 {
			n = len(segments)
		}
		groups, segments = append(groups, segments[:n]), segments[n:]
	}
	// Neither function fails: without its volume, a group is searched.
	_ = together(groups, func(group []Segment) ([]Segment, error) {
		if first := group[0]; first.volume.until > 0 && len(group) > 1 {
			if x, err := l.readIndex(ctx, first.Chain, first.volume.first, first.volume.file(first.Chain, volumeSuffix)); err == nil {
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
