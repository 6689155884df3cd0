package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/timestamp"
)

// Stamper has a Writer's checkpoints timestamped. It takes no lock, so a slow
// authority holds up nobody else. It is not safe for concurrent use.
type Stamper struct {
	authority *timestamp.Authority
	settings  *Settings
	// places are the ledger, and the anchors if there are any.
	places []segments
	chains []string
	peers  *peers
	// stamped holds the size at which each chain is known to have a timestamp.
	stamped map[string]int64
}

// Stamper returns a Stamper for the writer's chains, those of the ledger's own
// admin records, and those that Adopt finds finished: their writer may have ended before
// its last timestamp. It still works after Close.
func (w *Writer) Stamper(authority *timestamp.Authority) *Stamper {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &Stamper{authority: authority, settings: &w.settings, places: []segments{w.segments}, peers: &w.peers, stamped: map[string]int64{}}
	if w.settings.Anchors != nil {
		s.places = append(s.places, segmentsOf(w.settings.Anchors))
	}
	for _, c := range w.chains {
		s.chains = append(s.chains, c.id)
	}
	for _, cursor := range w.adminRecords.log.Cursors {
		s.chains = append(s.chains, cursor.Chain())
	}
	return s
}

// Stamp timestamps the last checkpoint of each chain that has grown since its
// last timestamp.
func (s *Stamper) Stamp(ctx context.Context) (err error) {
	for _, chain := range s.chains {
		err = errors.Join(err, s.stampIfGrown(ctx, chain))
	}
	finished := *cmp.Or(s.peers.finished.Load(), new(map[string]int64))
	maps.DeleteFunc(s.stamped, func(chain string, _ int64) bool { return finished[chain] == 0 && !slices.Contains(s.chains, chain) })
	for chain, size := range finished {
		// There can be many, so they wait while the authority fails.
		if err == nil && s.stamped[chain] < size {
			err = s.stamp(ctx, chain)
		}
	}
	return err
}

// stampIfGrown spares a bucket the search for an idle chain's last checkpoint.
func (s *Stamper) stampIfGrown(ctx context.Context, chain string) error {
	if size, known := s.stamped[chain]; known && s.places[0].shared() {
		if grown, err := hasGrown(ctx, s.places[0], chain, size); !grown {
			return err
		}
	}
	return s.stamp(ctx, chain)
}

func (s *Stamper) stamp(ctx context.Context, chain string) error {
	last, err := ledger.Latest(ctx, s.places[0], chain)
	if err != nil {
		return err
	} else if last == nil || last.Size == 0 {
		s.stamped[chain] = 0
		return nil
	}
	name := ledger.StampFile(chain, last.Size)
	var data []byte
	for _, place := range s.places {
		found, err := place.Read(ctx, name, 0, 2*timestamp.MaxBytes)
		if err == nil {
			data = found
			continue
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if data == nil {
			response, err := s.authority.Stamp(ctx, last.Note)
			if err != nil {
				return err
			}
			if data, err = json.Marshal(ledger.Stamp{Version: ledger.StampVersion, Note: string(last.Note), Response: response}); err != nil {
				return err
			}
			data = append(data, '\n')
		}
		if err := place.create(ctx, chain, name, data, s.settings.lockAt(chain, last.Time)); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("write timestamp to %s: %w", place, err)
		}
	}
	s.stamped[chain] = last.Size
	return nil
}
