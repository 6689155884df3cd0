package ledger

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// In a bucket each batch is an object of its own, and locked objects cannot be
// merged. So that nobody need list or fetch them all, a Segment there is a run of
// consecutive objects, its parts, with one index; and a group index says which ids
// occur in many runs. Both lie in a folder of their own, named for the sequences
// that they cover. Like any index they are no evidence: the runs of a chain
// cover every sequence, whatever that folder holds.
const (
	IndexFolder = "/index"
	GroupSuffix = ".volume"

	RunParts  = 256
	GroupRuns = 64
	// These bound a run that has no index. The bytes are compressed ones.
	unindexedRunBytes   = 2 << 20
	unindexedRunRecords = 4096
)

// Range is the sequences from First up to, and without, Until.
type Range struct{ First, Until int64 }

// File returns the name of a chain's index or group index for the range.
func (s Range) File(chain, suffix string) string {
	return fmt.Sprintf("%s%s/%0*d-%0*d%s", chain, IndexFolder, nameDigits, s.First, nameDigits, s.Until, suffix)
}

// Range returns the sequences of a run.
func (s Segment) Range() Range { return Range{s.First, s.Until} }

// Overlaps reports whether the ranges have a sequence in common.
func (s Range) Overlaps(other Range) bool { return s.First < other.Until && other.First < s.Until }

// ParseRange reads the name of a file in IndexFolder.
func ParseRange(name, suffix string) (s Range, ok bool) {
	first, until, _ := strings.Cut(strings.TrimSuffix(name, suffix), "-")
	s.First, _ = strconv.ParseInt(first, 10, 54)
	s.Until, _ = strconv.ParseInt(until, 10, 54)
	return s, s.First < s.Until && s.File("", suffix) == IndexFolder+"/"+name
}

// ranges returns the ranges of the files with a suffix, in order and without
// overlaps. Of two with the same start it takes the longer.
func ranges(names []string, suffix string) (found []Range) {
	ends := map[int64]int64{}
	for _, name := range names {
		if s, ok := ParseRange(name, suffix); ok {
			ends[s.First] = max(ends[s.First], s.Until)
		}
	}
	for _, first := range slices.Sorted(maps.Keys(ends)) {
		if len(found) == 0 || first >= found[len(found)-1].Until {
			found = append(found, Range{first, ends[first]})
		}
	}
	return found
}

// endless is past every sequence.
const endless = 1 << 53

// listRuns lists a chain by its indexes, and its objects only where it has none.
func listRuns(ctx context.Context, b blob.Bucket, id string) (Chain, error) {
	chain := Chain{ID: id}
	names, err := blob.List(ctx, b, id+IndexFolder)
	if err != nil {
		return chain, err
	}
	var at int64
	for _, indexed := range ranges(names, IndexSuffix) {
		if err := chain.addUnindexed(ctx, b, Range{at, indexed.First}); err != nil {
			return chain, err
		}
		chain.Segments = append(chain.Segments, Segment{Chain: id, First: indexed.First, Until: indexed.Until, Closed: true, Indexed: true})
		at = indexed.Until
	}
	groups := ranges(names, GroupSuffix)
	for i, run := range chain.Segments {
		for len(groups) > 0 && groups[0].Until < run.Until {
			groups = groups[1:]
		}
		if len(groups) > 0 && groups[0].First <= run.First {
			chain.Segments[i].Group = groups[0]
		}
	}
	return chain, chain.addUnindexed(ctx, b, Range{at, endless})
}

// addUnindexed adds the objects within a range, as runs of a bearable size.
func (c *Chain) addUnindexed(ctx context.Context, b blob.Bucket, within Range) error {
	var parts, size int64
	return eachPart(ctx, b, c.ID, within, blob.PageSize, func(part Segment, bytes int64) {
		if parts > 0 && part.First < c.Segments[len(c.Segments)-1].Until {
			return // A copied directory can have a segment both open and closed.
		}
		if parts == 0 || parts == RunParts || size+bytes > unindexedRunBytes || part.First-c.Segments[len(c.Segments)-1].First > unindexedRunRecords {
			c.Segments, parts, size = append(c.Segments, Segment{Chain: c.ID, First: part.First, Closed: true}), 0, 0
		}
		c.Segments[len(c.Segments)-1].Until, parts, size = part.First+1, parts+1, size+bytes
	})
}

// namesAfter yields the names in a folder that sort after the given one.
func namesAfter(ctx context.Context, backend blob.Reader, folder, after string, page int32) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if b, ok := backend.(blob.Bucket); ok {
			b.Entries(ctx, folder, after, page)(func(entry blob.Entry, err error) bool { return yield(entry.Name, err) })
			return
		}
		names, err := blob.List(ctx, backend, folder)
		if err != nil {
			yield("", err)
			return
		}
		for _, name := range names {
			if name > after && !yield(name, nil) {
				return
			}
		}
	}
}

// eachPart visits the objects that are named for a sequence within a range.
func eachPart(ctx context.Context, b blob.Bucket, chain string, within Range, page int32, visit func(part Segment, bytes int64)) error {
	if within.First >= within.Until {
		return nil
	}
	for entry, err := range b.Entries(ctx, chain, fmt.Sprintf("%0*d", nameDigits, within.First), page) {
		if err != nil {
			return err
		}
		if part, ok := ParseSegmentName(chain, entry.Name); ok && part.First >= within.Until {
			break
		} else if ok {
			visit(part, entry.Size)
		}
	}
	return nil
}

// Parts returns the files of a segment: a run's objects, or else itself.
func (l *Ledger) Parts(ctx context.Context, s Segment) (parts []Segment, err error) {
	b, ok := l.Backend.(blob.Bucket)
	if !ok || s.Until == 0 {
		return []Segment{s}, nil
	}
	page := int32(min(s.Until-s.First, RunParts) + 1)
	err = eachPart(ctx, b, s.Chain, s.Range(), page, func(part Segment, _ int64) {
		// A directory that was copied here can have a segment both open and closed.
		if n := len(parts); n > 0 && parts[n-1].First == part.First {
			parts = parts[:n-1]
		}
		parts = append(parts, part)
	})
	return parts, err
}

// PartsWith returns those of a segment's parts that hold one of the sorted sequences.
func PartsWith(parts []Segment, sequences []int64) (chosen []Segment) {
	for i, part := range parts {
		at, _ := slices.BinarySearch(sequences, part.First)
		if at < len(sequences) && (i == len(parts)-1 || sequences[at] < parts[i+1].First) {
			chosen = append(chosen, part)
		}
	}
	return chosen
}

func (l *Ledger) readRun(ctx context.Context, run Segment, buf []byte) (Content, error) {
	parts, err := l.Parts(ctx, run)
	if err != nil {
		return Content{}, err
	}
	data := buf[:0]
	err = inorder.Collect(parts, func(part Segment) (Content, error) { return l.Read(ctx, part, nil) }, func(part Content) error {
		if data = append(data, part.Data...); len(data) > 2*MaxSegmentBytes {
			return fmt.Errorf("%w: the objects from %s on are more than one index can cover", ErrDamaged, run.Name())
		}
		return nil
	})
	if err != nil {
		return Content{}, err
	}
	return Content{Segment: run, Data: data}, nil
}
