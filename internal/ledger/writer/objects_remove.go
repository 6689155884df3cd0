package writer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/record"
)

func (o objects) obstacles(ctx context.Context, s ledger.Segment) (func(sequence int64) error, error) {
	parts, err := partVersions(ctx, o, s)
	if err != nil {
		return nil, err
	}
	var obstacles []error
	for obstacle := range inorder.Map(slices.Values(parts), inorder.Requests, func(part versioned) error { return part.check(ctx, o) }) {
		if obstacle != nil && !errors.Is(obstacle, blob.ErrLocked) && !errors.Is(obstacle, ledger.ErrDamaged) {
			return nil, obstacle
		}
		obstacles = append(obstacles, obstacle)
	}
	// A bucket's default retention locks indexes too.
	_, ofIndexes := unlockedIndexes(ctx, o, s.Chain, s.Range())
	if ofIndexes != nil && !errors.Is(ofIndexes, blob.ErrLocked) {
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
	ledger.Segment
	history []blob.Version
}

func partVersions(ctx context.Context, o objects, run ledger.Segment) (parts []versioned, _ error) {
	folder := run.Chain + "/"
	for history, err := range o.Histories(ctx, folder+"0", run.File("")) {
		if err != nil {
			return nil, err
		}
		if part, ok := ledger.ParseSegmentName(run.Chain, history[0].Name[len(folder):]); ok && part.First >= run.Until {
			break
		} else if ok {
			parts = append(parts, versioned{part, history})
		}
	}
	return parts, nil
}

// check refuses an object that somebody overwrote, as its older versions are
// then the evidence.
func (v versioned) check(ctx context.Context, o objects) error {
	object, err := ledger.Inspect(ctx, o, v.history)
	if err != nil {
		return err
	} else if !v.Closed || object.Condition != ledger.ConditionIntact && object.Condition != ledger.ConditionErasing {
		return fmt.Errorf("%w: %s/%s is not as a collector wrote it; 'spanseal verify' says more", ledger.ErrDamaged, o, v.Name())
	}
	return o.CheckUnlocked(ctx, v.history)
}

// unlockedIndexes returns every index and group index that overlaps a range, in use or
// not, or fails with blob.ErrLocked.
func unlockedIndexes(ctx context.Context, o objects, chain string, within ledger.Range) (found []string, err error) {
	names, err := blob.List(ctx, o, chain+ledger.IndexFolder)
	for _, name := range names {
		for _, suffix := range []string{ledger.IndexSuffix, ledger.GroupSuffix} {
			if s, ok := ledger.ParseRange(name, suffix); ok && s.Overlaps(within) {
				found = append(found, s.File(chain, suffix))
			}
		}
	}
	return found, cmp.Or(err, inorder.Each(found, func(name string) error {
		history, err := o.History(ctx, name)
		return cmp.Or(err, o.CheckUnlocked(ctx, history))
	}))
}

// remove gives each object a new version, and takes away its old one.
// The index comes last, so after a crash the run is Unfinished.
func (o objects) remove(ctx context.Context, e *Editor, run ledger.Segment, ranges []record.Range) error {
	before, err := e.Ledger.Read(ctx, run, nil)
	if err != nil {
		return err
	}
	after := before
	if after.Data, err = replaceWithTombstones(before, ranges); err != nil {
		return err
	}
	old, lines := slices.Collect(before.Lines()), slices.Collect(after.Lines())
	parts, err := partVersions(ctx, o, run)
	if err != nil {
		return err
	}
	var touched []versioned
	for i, part := range parts {
		from, to := min(part.First-run.First, int64(len(lines))), int64(len(lines))
		if i+1 < len(parts) {
			to = min(to, parts[i+1].First-run.First)
		}
		if len(part.history) > 1 || !slices.EqualFunc(old[from:to], lines[from:to], ledger.Line.Equal) {
			touched = append(touched, part)
		}
	}
	err = inorder.Each(touched, func(part versioned) error {
		if err := part.check(ctx, o); err != nil {
			return err
		}
		return o.Edit(ctx, part.Name(), ledger.MaxSegmentBytes, func(data []byte) ([]byte, error) {
			return withTombstones(part.Segment, data, lines[min(part.First-run.First, int64(len(lines))):])
		})
	})
	if err != nil {
		return err
	}
	return e.reindexRuns(ctx, o, run.Chain, run.Range())
}

// withTombstones returns an object with those of the wanted lines that are
// tombstones. It keeps the object's own, which another command may have just made.
func withTombstones(part ledger.Segment, compressed []byte, wanted []ledger.Line) ([]byte, error) {
	data, err := part.Decompress(compressed, nil)
	if err != nil {
		return nil, err
	}
	var edited []byte
	for line := range (ledger.Content{Segment: part, Data: data}).Lines() {
		if i := int(line.Sequence - part.First); i < len(wanted) && wanted[i].IsTombstone() {
			if !wanted[i].StandsFor(line) {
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

// reindexRuns replaces all indexes that overlap a range. It lists the chain again,
// as the range may have become part of other runs.
func (e *Editor) reindexRuns(ctx context.Context, o objects, id string, within ledger.Range) error {
	chain, err := e.Ledger.Chain(ctx, id)
	if err != nil {
		return err
	}
	tree, indexes := e.Ledger.Tree(chain), map[string][]byte{}
	for i, run := range chain.Segments {
		if run.Range().Overlaps(within) {
			name, index, err := indexOf(ctx, o.ledger, chain, tree, i)
			if indexes[name] = index; err != nil {
				return err
			}
		}
	}
	stale, err := unlockedIndexes(ctx, o, id, within)
	// The group indexes go first: once its run has no index, nothing would lead to one.
	slices.SortStableFunc(stale, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i := 0; i < len(stale) && err == nil; i++ {
		err = o.Remove(ctx, stale[i])
	}
	for name, index := range indexes {
		if err == nil {
			err = createOnce(ctx, o, name, index)
		}
	}
	if !slices.Contains(e.reindexed, id) {
		e.reindexed = append(e.reindexed, id)
	}
	return err
}

// Tidy writes the group indexes that Remove took away. Searches are right without them.
func (e *Editor) Tidy(ctx context.Context) (err error) {
	for ; len(e.reindexed) > 0 && err == nil; e.reindexed = e.reindexed[1:] {
		err = addGroupIndexes(ctx, e.segments, e.reindexed[0])
	}
	return err
}
