package export

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
)

// prover proves records of one chain against one checkpoint.
type prover struct {
	ledger.Signed
	hashes func(ctx context.Context, sequence int64) (tlog.RecordProof, error)
	tree   *ledger.Tree // nil if the records come from a bundle
}

func (x *export) newProver(ctx context.Context, chain string) (*prover, error) {
	if x.From != nil {
		note, err := x.From.Read(bundle.CheckpointOf(chain), bundle.MaxNoteBytes)
		if err != nil {
			return nil, err
		}
		checkpoint, err := ledger.ParseCheckpoint(note)
		return &prover{ledger.Signed{Checkpoint: checkpoint, Note: note}, x.From.Proofs(chain), nil}, err
	}
	l := x.Reader.Ledger()
	// The checkpoint is read first, so that the listing has all that it covers.
	signed, err := ledger.Latest(ctx, l.Backend, chain)
	if err != nil {
		return nil, err
	}
	listed, err := l.Chain(ctx, chain)
	if err != nil {
		return nil, err
	}
	tree := l.Tree(listed)
	if signed == nil || signed.Size <= x.last[chain] || x.voided(&signed.Checkpoint) {
		if signed, err = x.extend(ctx, tree, signed, chain); err != nil {
			return nil, err
		}
	}
	return &prover{*signed, func(ctx context.Context, sequence int64) (tlog.RecordProof, error) {
		return tree.Prove(ctx, sequence, signed.Size)
	}, tree}, nil
}

// extend signs a checkpoint for chosen records that the recorder's last one
// does not cover yet. It goes into the bundle only.
func (x *export) extend(ctx context.Context, tree *ledger.Tree, last *ledger.Signed, chain string) (*ledger.Signed, error) {
	if last != nil && last.Size > 0 {
		if root, err := tree.Root(ctx, last.Size); err != nil {
			return nil, err
		} else if root != last.Root {
			return nil, fmt.Errorf("%w: chain %s does not match its last checkpoint", ledger.ErrDamaged, chain)
		}
	}
	signed := &ledger.Signed{Checkpoint: ledger.Checkpoint{
		Chain: chain, Size: slices.Max(append(x.pins(chain), x.last[chain]+1)), Time: x.Now.Truncate(time.Millisecond), Occasion: ledger.OccasionCommand,
	}}
	key, err := signer.KeyAt(ctx, x.Signer, x.Now)
	if err != nil {
		return nil, err
	}
	if signed.Root, err = tree.Root(ctx, signed.Size); err != nil {
		return nil, err
	}
	signed.Note, err = signed.Sign(key, signer.Text(ctx, x.Signer, key))
	return signed, err
}

// prove returns a record's proof, having tried it.
func (p *prover) prove(ctx context.Context, entry *ledger.Entry) (bundle.Proof, error) {
	sequence := entry.Claims.Sequence
	hashes, err := p.hashes(ctx, sequence)
	if err == nil && tlog.CheckRecord(hashes, p.Size, p.Root, sequence, ledger.Leaf(entry.Signed)) != nil {
		err = fmt.Errorf("%w: record %d of chain %s does not match the signed checkpoint", ledger.ErrDamaged, sequence, p.Chain)
	}
	return bundle.Proof{Sequence: sequence, Hashes: hashes}, err
}
