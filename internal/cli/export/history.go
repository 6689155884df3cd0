package export

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
)

// pins returns the sizes at which the registry pins a chain.
func (x *export) pins(chain string) (sizes []int64) {
	if x.Registry == nil {
		return nil
	}
	for _, key := range x.Registry.Keys {
		for _, pin := range key.Pins {
			if pin.ChainID == chain {
				sizes = append(sizes, pin.Size)
			}
		}
	}
	return sizes
}

// voided reports whether a checkpoint is a revoked key's, past its pins.
func (x *export) voided(c *ledger.Checkpoint) bool {
	if x.Registry == nil {
		return false
	}
	key := x.Registry.Key(c.KeyID)
	return key != nil && key.Revoked() && c.Size > key.Pinned(c.Chain)
}

// addHistory links the chain's pins and a timestamp to the prover's checkpoint.
func (x *export) addHistory(ctx context.Context, out *bundle.Writer, p *prover) error {
	path := bundle.HistoryOf(p.Chain)
	var text []byte
	var err error
	if x.From == nil {
		text, err = x.history(ctx, p)
	} else if x.From.Has(path) {
		text, err = x.From.Read(path, bundle.MaxHistoryBytes)
	}
	if err == nil && text != nil {
		_, err = out.Add(path, bytes.NewReader(text))
	}
	return err
}

// history returns nil if there is nothing to link.
func (x *export) history(ctx context.Context, p *prover) (_ []byte, err error) {
	var h bundle.History
	for _, size := range x.pins(p.Chain) {
		if size >= p.Size {
			continue
		}
		hashes, err := p.tree.ProveExtends(ctx, p.Size, size)
		if err != nil {
			return nil, err
		}
		h.Pins = append(h.Pins, bundle.Earlier{Size: size, Hashes: hashes})
	}
	if h.Timestamp, err = x.timestamp(ctx, p); err != nil || h.Pins == nil && h.Timestamp == nil {
		return nil, err
	}
	text, err := json.Marshal(h)
	return append(text, '\n'), err
}

func (x *export) timestamp(ctx context.Context, p *prover) (*bundle.EarlierStamp, error) {
	l := x.Reader.Ledger().Backend
	sizes, err := ledger.StampedSizes(ctx, l, p.Chain)
	var chosen int64
	for _, size := range sizes {
		if size <= p.Size && chosen <= x.last[p.Chain] {
			chosen = size
		}
	}
	if err != nil || chosen == 0 {
		return nil, err
	}
	stamp, err := ledger.ReadStamp(ctx, l, p.Chain, chosen)
	if err != nil {
		return nil, err
	}
	hashes, err := p.tree.ProveExtends(ctx, p.Size, chosen)
	if err != nil {
		return nil, fmt.Errorf("link the timestamp to the checkpoint: %w", err)
	}
	return &bundle.EarlierStamp{Stamp: stamp, Hashes: hashes}, nil
}
