package ledger

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/bucket"
)

// In a bucket each batch is an object of its own, and locked objects cannot be
// merged. So that nobody need list or fetch them all, a Segment there is a run of
// consecutive objects, its parts, with one index; and a volume says which ids
// occur in many runs. Both lie in a folder of their own, named for the sequences
// that they cover. Like any index they are no evidence: the runs of a chain
// cover every sequence, whatever that folder holds.
const (
	indexFolder  = "/index"
	volumeSuffix = ".volume"

	runParts   = 256
	volumeRuns = 64
	// These bound a run that has no index. The bytes are compressed ones.
	unindexedRunBytes   = 2 << 20
	unindexedRunRecords = 4096
)

// span is the sequences from first up to, and without, until.
type span struct{ first, until int64 }

func (s span) file(chain, suffix string) string {
	return fmt.Sprintf("%s%s/%0*d-%0*d%s", chain, indexFolder, nameDigits, s.first, nameDigits, s.until, suffix)
}

func (s Segment) span() span { return span{s.First, s.Until} }

func (s span) overlaps(other span) bool { return s.first < other.until && other.first < s.until }

func parseSpan(name, suffix string) (s span, ok bool) {
	first, until, _ := strings.Cut(strings.TrimSuffix(name, suffix), "-")
	s.first, _ = strconv.ParseInt(first, 10, 54)
	s.until, _ = strconv.ParseInt(until, 10, 54)
	return s, s.first < s.until && s.file("", suffix) == indexFolder+"/"+name
}

// spans returns the spans of the files with a suffix, in order and without
// overlaps. Of two with the same start it takes the longer.
func spans(names []string, suffix string) (found []span) {
	ends := map[int64]int64{}
	for _, name := range names {
		if s, ok := parseSpan(name, suffix); ok {
			ends[s.first] = max(ends[s.first], s.until)
		}
	}
	for _, first := range slices.Sorted(maps.Keys(ends)) {
		if len(found) == 0 || first >= found[len(found)-1].until {
			found = append(found, span{first, ends[first]})
		}
	}
	return found
}

// endless is past every sequence.
const endless = 1 << 53

// listRuns lists a chain by its indexes, and its objects only where it has none.
func listRuns(ctx context.Context, b *bucket.Bucket, id string) (Chain, error) {
	chain := Chain{ID: id}
	names, err := list(ctx, b, id+indexFolder)
	if err != nil {
		return chain, err
	}
	var at int64
	for _, indexed := range spans(names, indexSuffix) {
		if err := chain.addUnindexed(ctx, b, span{at, indexed.first}); err != nil {
			return chain, err
		}
		chain.Segments = append(chain.Segments, Segment{Chain: id, First: indexed.first, Until: indexed.until, Closed: true, indexed: true})
		at = indexed.until
	}
	volumes := spans(names, volumeSuffix)
	for i, run := range chain.Segments {
		for len(volumes) > 0 && volumes[0].until < run.Until {
			volumes = volumes[1:]
		}
		if len(volumes) > 0 && volumes[0].first <= run.First {
			chain.Segments[i].volume = volumes[0]
		}
	}
	return chain, chain.addUnindexed(ctx, b, span{at, endless})
}

// addUnindexed adds the objects within a span, as runs of a bearable size.
func (c *Chain) addUnindexed(ctx context.Context, b *bucket.Bucket, within span) error {
	var parts, size int64
	return eachPart(ctx, b, c.ID, within, bucket.PageSize, func(part Segment, bytes int64) {
		if parts > 0 && part.First < c.Segments[len(c.Segments)-1].Until {
			return // It is a twin.
		}
		if parts == 0 || parts == runParts || size+bytes > unindexedRunBytes || part.First-c.Segments[len(c.Segments)-1].First > unindexedRunRecords {
			c.Segments, parts, size = append(c.Segments, Segment{Chain: c.ID, First: part.First, Closed: true}), 0, 0
		}
		c.Segments[len(c.Segments)-1].Until, parts, size = part.First+1, parts+1, size+bytes
	})
}

// namesAfter yields the names in a folder that sort after the given one.
func namesAfter(ctx context.Context, backend Backend, folder, after string, page int32) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if b, ok := backend.(*bucket.Bucket); ok {
			b.Entries(ctx, folder, after, page)(func(entry bucket.Entry, err error) bool { return yield(entry.Name, err) })
			return
		}
		names, err := list(ctx, backend, folder)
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

// eachPart visits the objects that are named for a sequence within a span.
func eachPart(ctx context.Context, b *bucket.Bucket, chain string, within span, page int32, visit func(part Segment, bytes int64)) error {
	if within.first >= within.until {
		return nil
	}
	for entry, err := range b.Entries(ctx, chain, fmt.Sprintf("%0*d", nameDigits, within.first), page) {
		if err != nil {
			return err
		}
		if part, ok := parseSegmentName(chain, entry.Name); ok && part.First >= within.until {
			break
		} else if ok {
			visit(part, entry.Size)
		}
	}
	return nil
}

// parts returns the files of a segment: a run's objects, or else itself.
func (l *Ledger) parts(ctx context.Context, s Segment) (parts []Segment, err error) {
	b, ok := l.Backend.(*bucket.Bucket)
	if !ok || s.Until == 0 {
		return []Segment{s}, nil
	}
	page := int32(min(s.Until-s.First, runParts) + 1)
	err = eachPart(ctx, b, s.Chain, s.span(), page, func(part Segment, _ int64) {
		// A directory that was copied here can have an open file, and its closed twin.
		if n := len(parts); n > 0 && parts[n-1].First == part.First {
			parts = parts[:n-1]
		}
		parts = append(parts, part)
	})
	return parts, err
}

// partsWith returns those of a segment's parts that hold one of the sorted sequences.
func partsWith(parts []Segment, sequences []int64) (chosen []Segment) {
	for i, part := range parts {
		at, _ := slices.BinarySearch(sequences, part.First)
		if at < len(sequences) && (i == len(parts)-1 || sequences[at] < parts[i+1].First) {
			chosen = append(chosen, part)
		}
	}
	return chosen
}

func (l *Ledger) readRun(ctx context.Context, run Segment, buf []byte) (Content, error) {
	parts, err := l.parts(ctx, run)
	if err != nil {
		return Content{}, err
	}
	data := buf[:0]
	err = together(parts, func(part Segment) (Content, error) { return l.Read(ctx, part, nil) }, func(part Content) error {
		if data = append(data, part.Data...); len(data) > 2*maxSegmentBytes {
			return fmt.Errorf("%w: the objects from %s on are more than one index can cover", ErrDamaged, run.Name())
		}
		return nil
	})
	if err != nil {
		return Content{}, err
	}
	return Content{Segment: run, Data: data}, nil
}
