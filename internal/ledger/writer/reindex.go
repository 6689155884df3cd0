package writer

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// Reindex builds the index of every closed segment again, trusting none of the
// old ones. It tells done of each.
func Reindex(ctx context.Context, store blob.Store, done func(ledger.Segment)) error {
	l := &ledger.Ledger{Backend: store}
	chains, err := l.Chains(ctx)
	if err != nil {
		return err
	}
	for _, chain := range chains {
		tree := l.Tree(chain)
		for i, segment := range chain.Segments {
			if !segment.Closed {
				break
			}
			err := locked(ctx, segmentsOf(store), func() error {
				name, index, err := indexOf(ctx, l, chain, tree, i)
				if err != nil {
					return err
				}
				return store.Replace(ctx, name, index)
			})
			if err != nil {
				return err
			}
			done(segment)
		}
		if err := renewGroupIndexes(ctx, store, chain.ID); err != nil {
			return err
		}
	}
	return nil
}

// indexOf builds the index of segment i from its lines.
func indexOf(ctx context.Context, l *ledger.Ledger, chain ledger.Chain, tree *ledger.Tree, i int) (name string, index []byte, err error) {
	content, err := l.Read(ctx, chain.Segments[i], nil)
	if err != nil {
		return "", nil, err
	}
	if content.Until > 0 {
		content.Until = content.First + content.Count()
	}
	index, err = buildIndex(ctx, tree, i, content)
	return content.IndexFile(), index, err
}

func buildIndex(ctx context.Context, tree *ledger.Tree, i int, content ledger.Content) ([]byte, error) {
	at, err := tree.Start(ctx, i)
	if err != nil {
		return nil, err
	}
	var index ledger.IndexBuilder
	index.Reset(content.First)
	if err := follow(content, &at, false, index.AddEntry); err != nil {
		return nil, err
	}
	tree.SetStart(at)
	return index.Encode(content.Chain, &at)
}

// addGroupIndexes writes group indexes for the indexed runs of a chain that are in none.
func addGroupIndexes(ctx context.Context, store blob.Store, id string) error {
	l := &ledger.Ledger{Backend: store}
	chain, err := l.Chain(ctx, id)
	if err != nil {
		return err
	}
	done := func(s ledger.Segment) bool { return !s.Indexed || s.Group.Until > 0 }
	for runs := chain.Segments; len(runs) > 0; {
		n := slices.IndexFunc(runs, done)
		if n < 0 {
			n = len(runs)
		}
		if n = min(n, ledger.GroupRuns); n > 0 {
			data, err := l.EncodeGroupIndex(ctx, runs[:n])
			if err == nil {
				err = createOnce(ctx, store, ledger.Range{First: runs[0].First, Until: runs[n-1].Until}.File(id, ledger.GroupSuffix), data)
			}
			if err != nil && !errors.Is(err, ledger.ErrNoIndex) {
				return err
			}
		}
		runs = runs[max(n, 1):]
	}
	return nil
}

// renewGroupIndexes builds a chain's group indexes again, if it is in a bucket.
func renewGroupIndexes(ctx context.Context, store blob.Store, id string) error {
	names, err := blob.List(ctx, store, id+ledger.IndexFolder)
	for _, name := range names {
		if s, ok := ledger.ParseRange(name, ledger.GroupSuffix); ok && err == nil {
			err = store.Remove(ctx, s.File(id, ledger.GroupSuffix))
		}
	}
	if err != nil {
		return err
	}
	return addGroupIndexes(ctx, store, id)
}

// createOnce is Create for a file whose name fixes its content.
func createOnce(ctx context.Context, store blob.Store, name string, data []byte) error {
	if err := store.Create(ctx, name, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
