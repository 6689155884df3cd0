package query

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/verify"
)

// Places is where a Follower keeps its place in each chain. A Collector's storage
// client is one.
type Places interface {
	// Get returns nil for a key that was never set.
	Get(ctx context.Context, key string) ([]byte, error)
	Set(ctx context.Context, key string, value []byte) error
}

type inMemory map[string][]byte

func (m inMemory) Get(_ context.Context, key string) ([]byte, error) { return m[key], nil }

func (m inMemory) Set(_ context.Context, key string, value []byte) error {
	m[key] = value
	return nil
}

const (
	placeVersion = 1
	placePrefix  = "chain/"
	// begunKey is set once, so that SkipOld does not apply to a later chain.
	begunKey = "begun"
)

// chainPlace is how far a chain was followed.
type chainPlace struct {
	Version int           `json:"version"`
	Cursor  ledger.Cursor `json:"cursor"`
	// Now is the checks' state at the cursor, and Start at the start of its file.
	Now   verify.Progress `json:"now"`
	Start verify.Progress `json:"start"`
	// Skip is the first sequence that is delivered.
	Skip int64 `json:"skip,omitzero"`
}

func (f *Follower) load(ctx context.Context, chain string) (at chainPlace, _ error) {
	data, err := f.Places.Get(ctx, placePrefix+chain)
	if err != nil || data == nil {
		return at, err
	}
	if err := json.Unmarshal(data, &at); err != nil {
		return at, fmt.Errorf("the stored place in chain %s is damaged: %w", chain, err)
	} else if at.Version != placeVersion {
		return at, fmt.Errorf("the stored place in chain %s has version %d, and this release reads %d", chain, at.Version, placeVersion)
	}
	for _, p := range []ledger.Position{at.Now.At, at.Start.At} {
		if len(p.Peaks) != bits.OnesCount64(uint64(p.Size)) || at.Cursor.Lines < 0 {
			return at, fmt.Errorf("the stored place in chain %s is damaged", chain)
		}
	}
	return at, nil
}

func (f *Follower) save(ctx context.Context, chain string, at chainPlace) error {
	at.Version = placeVersion
	data, err := json.Marshal(at)
	if err == nil {
		err = f.Places.Set(ctx, placePrefix+chain, data)
	}
	if err != nil {
		return fmt.Errorf("store the place: %w", err)
	}
	return nil
}

// begin puts the places of the first chains at their ends, if SkipOld asks for that.
func (f *Follower) begin(ctx context.Context, chains []string) error {
	if begun, err := f.Places.Get(ctx, begunKey); err != nil || begun != nil {
		return err
	}
	for i := 0; f.SkipOld && i < len(chains); i++ {
		if err := f.skip(ctx, chains[i]); err != nil {
			return fmt.Errorf("find the end of chain %s: %w", chains[i], err)
		}
	}
	return f.Places.Set(ctx, begunKey, []byte{placeVersion})
}

func (f *Follower) skip(ctx context.Context, id string) error {
	chain, err := f.Ledger.Chain(ctx, id)
	last := len(chain.Segments) - 1
	if err != nil || last < 0 {
		return err
	}
	content, err := f.Ledger.Read(ctx, chain.Segments[last], nil)
	if err != nil {
		return err
	}
	position, err := f.Ledger.Tree(chain).Start(ctx, last)
	if err != nil {
		return err
	}
	start := verify.Progress{At: position, Next: position.Size}
	return f.save(ctx, id, chainPlace{Cursor: ledger.Cursor{Segment: content.First}, Now: start, Start: start, Skip: content.First + content.Count()})
}
