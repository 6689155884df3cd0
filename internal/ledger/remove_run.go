package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/spanseal/spanseal/internal/bucket"
	"github.com/spanseal/spanseal/record"
)

// Obstacles returns what would keep each record of a segment from being removed:
// nil, or an error that matches ErrWriteLocked or ErrDamaged.
func (e *Editor) Obstacles(ctx context.Context, s Segment) (func(sequence int64) error, error) {
	b, ok := e.Ledger.Backend.(*bucket.Bucket)
	if !ok {
		return func(int64) error { return nil }, nil
	}
	parts, err := partVersions(ctx, b, s)
	if err != nil {
		return nil, err
	}
	var obstacles []error
	err = together(parts, func(part versioned) (outcome[error], error) {
		obstacle := part.check(ctx, b)
		if errors.Is(obstacle, ErrWriteLocked) || errors.Is(obstacle, ErrDamaged) {
			return outcome[error]{value: obstacle}, nil
		}
		return outcome[error]{}, obstacle
	}, func(o outcome[error]) error {
		obstacles = append(obstacles, o.value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A bucket's default retention locks indexes too.
	_, ofIndexes := unlockedIndexes(ctx, b, s.Chain, s.span())
	if ofIndexes != nil && !errors.Is(ofIndexes, ErrWriteLocked) {
		return nil, ofIndexes
	}
	return func(sequence int64) error {
		if i := sort.Search(len(parts), func(i int) bool { return parts[i].First > sequence }) - 1; i >= 0 {
			return cmp.Or(obstacles[i], ofIndexes)
		}
		return ofIndexes
	}, nil
}

// versioned is one object of a run, with its versions.
type versioned struct {
	Segment
	history []bucket.Version
}

func partVersions(ctx context.Context, b *bucket.Bucket, run Segment) (parts []versioned, _ error) {
	folder := run.Chain + "/"
	for history, err := range b.Histories(ctx, folder+"0", run.file("")) {
		if err != nil {
			return nil, err
		}
		if part, ok := parseSegmentName(run.Chain, history[0].Name[len(folder):]); ok && part.First >= run.Until {
			break
		} else if ok {
			parts = append(parts, versioned{part, history})
		}
	}
	return parts, nil
}

// check refuses an object that somebody overwrote, as its older versions are
// then the evidence.
func (v versioned) check(ctx context.Context, b *bucket.Bucket) error {
	object, err := inspect(ctx, b, v.history)
	if err != nil {
		return err
	} else if !v.Closed || object.Condition != ConditionIntact && object.Condition != ConditionErasing {
		return fmt.Errorf("%w: %s/%s is not as a collector wrote it; 'spanseal verify' says more", ErrDamaged, b, v.Name())
	}
	return b.CheckUnlocked(ctx, v.history)
}

// unlockedIndexes returns every index and volume that overlaps a span, in use or
// not, or fails with ErrWriteLocked.
func unlockedIndexes(ctx context.Context, b *bucket.Bucket, chain string, within span) (found []string, err error) {
	names, err := list(ctx, b, chain+indexFolder)
	for _, name := range names {
		for _, suffix := range []string{indexSuffix, volumeSuffix} {
			if s, ok := parseSpan(name, suffix); ok && s.overlaps(within) {
				found = append(found, s.file(chain, suffix))
			}
		}
	}
	return found, cmp.Or(err, each(found, func(name string) error {
		history, err := b.History(ctx, name)
		return cmp.Or(err, b.CheckUnlocked(ctx, history))
	}))
}

// removeFromRun is Remove in a bucket. Each object gets a new version and loses
// its old one. The index comes last, so after a crash the run is Unfinished.
func (e *Editor) removeFromRun(ctx context.Context, b *bucket.Bucket, run Segment, ranges []record.Range) error {
	before, err := e.Ledger.Read(ctx, run, nil)
	if err != nil {
		return err
	}
	after := before
	if after.Data, err = entomb(before, ranges); err != nil {
		return err
	}
	old, lines := slices.Collect(before.Lines()), slices.Collect(after.Lines())
	parts, err := partVersions(ctx, b, run)
	if err != nil {
		return err
	}
	var touched []versioned
	for i, part := range parts {
		from, to := min(part.First-run.First, int64(len(lines))), int64(len(lines))
		if i+1 < len(parts) {
			to = min(to, parts[i+1].First-run.First)
		}
		if len(part.history) > 1 || !slices.EqualFunc(old[from:to], lines[from:to], sameLine) {
			touched = append(touched, part)
		}
	}
	err = each(touched, func(part versioned) error {
		if err := part.check(ctx, b); err != nil {
			return err
		}
		return b.Edit(ctx, part.Name(), maxSegmentBytes, func(data []byte) ([]byte, error) {
			return withTombstones(part.Segment, data, lines[min(part.First-run.First, int64(len(lines))):])
		})
	})
	if err != nil {
		return err
	}
	return e.reindexRuns(ctx, b, run.Chain, run.span())
}

// withTombstones returns an object with those of the wanted lines that are
// tombstones. It keeps the object's own, which another command may have just made.
func withTombstones(part Segment, compressed []byte, wanted []Line) ([]byte, error) {
	data, err := decoder().DecodeAll(compressed, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, part.Name(), err)
	}
	var edited []byte
	for line := range (Content{Segment: part, Data: data}).Lines() {
		if i := int(line.Sequence - part.First); i < len(wanted) && wanted[i].IsTombstone() {
			if !standsFor(wanted[i], line) {
				return nil, line.Damaged(errors.New("it is not the record that was chosen"))
			}
			line = wanted[i]
		}
		edited = append(append(edited, line.Bytes...), '\n')
	}
	if bytes.Equal(edited, data) {
		return compressed, nil
	}
	return encoder().EncodeAll(edited, nil), nil
}

// reindexRuns replaces all indexes that overlap a span. It lists the chain again,
// as the span may have become part of other runs.
func (e *Editor) reindexRuns(ctx context.Context, b *bucket.Bucket, id string, within span) error {
	chain, err := e.Ledger.Chain(ctx, id)
	if err != nil {
		return err
	}
	tree, indexes := e.Ledger.Tree(chain), map[string][]byte{}
	for i, run := range chain.Segments {
		if run.span().overlaps(within) {
			name, index, err := e.Ledger.indexOf(ctx, tree, i)
			if indexes[name] = index; err != nil {
				return err
			}
		}
	}
	stale, err := unlockedIndexes(ctx, b, id, within)
	// The volumes go first: once its run has no index, nothing would lead to one.
	slices.SortStableFunc(stale, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i := 0; i < len(stale) && err == nil; i++ {
		err = b.Remove(ctx, stale[i])
	}
	for name, index := range indexes {
		if err == nil {
			err = createOnce(ctx, b, name, index)
		}
	}
	if !slices.Contains(e.reindexed, id) {
		e.reindexed = append(e.reindexed, id)
	}
	return err
}

// Tidy writes the volumes that Remove took away. Searches are right without them.
func (e *Editor) Tidy(ctx context.Context) (err error) {
	for ; len(e.reindexed) > 0 && err == nil; e.reindexed = e.reindexed[1:] {
		err = e.Ledger.addVolumes(ctx, e.reindexed[0])
	}
	return err
}
