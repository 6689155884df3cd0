package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/bucket"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/record"
)

// Unfinished reports whether a segment, of which acts declare so many records
// removed, may still need Remove. Remove writes the index last.
func (e *Editor) Unfinished(ctx context.Context, s Segment, declared int64) bool {
	summary, ok := e.Ledger.Summary(ctx, s)
	return !ok || s.Twin || summary.End-summary.First-summary.Records < declared
}

// settle makes durable the open segments that acts are about to name. A killed
// writer may have left them unsynced, and a power cut would then give their
// sequences to other records.
func (e *Editor) settle(ctx context.Context, acts []*record.Event) error {
	appender, ok := e.Ledger.Backend.(Appender)
	settled := map[string]bool{}
	for _, act := range acts {
		for _, r := range act.Ledger.Ranges {
			if !ok || settled[r.ChainID] {
				continue
			}
			settled[r.ChainID] = true
			chain, err := e.Ledger.Chain(ctx, r.ChainID)
			if err != nil || len(chain.Segments) == 0 {
				return err
			}
			content, err := e.Ledger.readToChange(ctx, chain.Segments[len(chain.Segments)-1])
			if err == nil && !content.Closed {
				err = appender.Rewrite(content.Name(), content.Data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove turns records of one segment into tombstones, and takes them out of
// its index. Anchored acts must have declared them. A crash leaves all of them
// or none, and at worst no index.
func (e *Editor) Remove(ctx context.Context, s Segment, ranges []record.Range) error {
	return e.Ledger.locked(ctx, func() error {
		if err := e.current(ctx); err != nil {
			return err
		} else if b, ok := e.Ledger.Backend.(*bucket.Bucket); ok {
			return e.removeFromRun(ctx, b, s, ranges)
		}
		chain, err := e.Ledger.Chain(ctx, s.Chain) // The segment may have been closed since.
		if err != nil {
			return err
		}
		i := slices.IndexFunc(chain.Segments, func(other Segment) bool { return other.First == s.First })
		if i < 0 {
			return fmt.Errorf("%w: %s is gone", ErrDamaged, s.Name())
		}
		content, err := e.Ledger.Read(ctx, chain.Segments[i], nil)
		if err != nil {
			return err
		}
		if content.Data, err = entomb(content, ranges); err != nil {
			return err
		}
		return e.Ledger.rewrite(ctx, e.Ledger.Tree(chain), i, content)
	})
}

// entomb returns a segment's lines with the ranges turned into tombstones.
func entomb(content Content, ranges []record.Range) ([]byte, error) {
	lines := slices.Collect(bytes.Lines(content.Data))
	for _, r := range ranges {
		var digest RangeDigest
		for sequence := r.Sequence; sequence < r.Sequence+r.Count; sequence++ {
			i := sequence - content.First
			if i >= int64(len(lines)) {
				return nil, fmt.Errorf("%w: %s has no record %d", ErrDamaged, content.Name(), sequence)
			}
			line := Line{content.Chain, sequence, lines[i][:len(lines[i])-1]}
			entry, err := line.Parse()
			if err != nil {
				return nil, line.Damaged(err)
			}
			digest.Add(&entry.Claims)
			lines[i] = entry.Claims.AppendLine(nil)
		}
		if digest.String() != r.Digest {
			return nil, fmt.Errorf("%w: %s no longer holds the records that were chosen", ErrDamaged, content.Name())
		}
	}
	return bytes.Join(lines, nil), nil
}

// rewrite gives segment i new lines with the same hashes, and leaves no other
// file with the old ones.
func (l *Ledger) rewrite(ctx context.Context, tree *Tree, i int, content Content) (err error) {
	if content.Twin {
		if err := l.dropTwin(ctx, content.Segment); err != nil {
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
	names, err := list(ctx, l.Backend, content.Chain)
	for _, name := range names {
		name = content.Chain + "/" + name
		leftover := strings.HasPrefix(name, content.file(".")) && strings.HasSuffix(name, durable.TempSuffix)
		if err == nil && (leftover || name == content.file(indexSuffix)) {
			err = l.Backend.Remove(ctx, name)
		}
	}
	if err == nil {
		err = l.Backend.Replace(ctx, content.Name(), data)
	}
	if err != nil || index == nil {
		return err
	}
	return l.Backend.Replace(ctx, content.file(indexSuffix), index)
}

func buildIndex(ctx context.Context, tree *Tree, i int, content Content) ([]byte, error) {
	at, err := tree.start(ctx, i)
	if err != nil {
		return nil, err
	}
	var index indexBuilder
	index.reset(content.First)
	if err := content.follow(&at, false, index.addEntry); err != nil {
		return nil, err
	}
	tree.starts[at.Size] = at
	return index.encode(content.Chain, &at)
}

// Reindex builds the index of every closed segment again, trusting none of the
// old ones. It tells done of each.
func (l *Ledger) Reindex(ctx context.Context, done func(Segment)) error {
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
			if err := l.locked(ctx, func() error { return l.reindex(ctx, tree, i) }); err != nil {
				return err
			}
			done(segment)
		}
		if err := l.renewVolumes(ctx, chain.ID); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) reindex(ctx context.Context, tree *Tree, i int) error {
	name, index, err := l.indexOf(ctx, tree, i)
	if err != nil {
		return err
	}
	return l.Backend.Replace(ctx, name, index)
}

// indexOf builds the index of segment i from its lines.
func (l *Ledger) indexOf(ctx context.Context, tree *Tree, i int) (name string, index []byte, err error) {
	content, err := l.Read(ctx, tree.chain.Segments[i], nil)
	if err != nil {
		return "", nil, err
	}
	if content.Until > 0 {
		content.Until = content.First + content.Count()
	}
	index, err = buildIndex(ctx, tree, i, content)
	return content.indexFile(), index, err
}
