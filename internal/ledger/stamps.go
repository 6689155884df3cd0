package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/timestamp"
)

// A chain has at most one timestamp for each size, in a file that is written
// once. A timestamp speaks for itself, so it needs neither a lock nor an order.
const (
	stampFolder  = "/timestamps"
	stampVersion = 1
)

var stampName = regexp.MustCompile(`^([0-9]{20})\.json$`)

// StampFile returns the name of the timestamp of a chain at a size.
func StampFile(chain string, size int64) string {
	return fmt.Sprintf("%s%s/%0*d.json", chain, stampFolder, nameDigits, size)
}

// Stamp is a signed checkpoint with an RFC 3161 response for those very bytes.
type Stamp struct {
	Version  int    `json:"version"`
	Note     string `json:"checkpoint"`
	Response []byte `json:"response"`
}

// Stamper has a Writer's checkpoints timestamped. It takes no lock, so a slow
// authority holds up nobody else. It is not safe for concurrent use.
type Stamper struct {
	authority *timestamp.Authority
	settings  *Settings
	// places are the ledger, and the anchors if there are any.
	places []Backend
	chains []string
	peers  *peers
	// stamped holds the size at which each chain is known to have a timestamp.
	stamped map[string]int64
}

// Stamper returns a Stamper for the writer's chains, those of the ledger's own
// acts, and those that Adopt finds finished: their writer may have ended before
// its last timestamp. It still works after Close.
func (w *Writer) Stamper(authority *timestamp.Authority) *Stamper {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &Stamper{authority: authority, settings: &w.settings, places: []Backend{w.settings.Ledger}, peers: &w.peers, stamped: map[string]int64{}}
	if w.settings.Anchors != nil {
		s.places = append(s.places, w.settings.Anchors)
	}
	for _, c := range w.chains {
		s.chains = append(s.chains, c.id)
	}
	for _, cursor := range w.acts.log.cursors {
		s.chains = append(s.chains, cursor.segment.Chain)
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
	if size, known := s.stamped[chain]; known && InBucket(s.places[0]) {
		if grown, err := hasGrown(ctx, s.places[0], chain, size); !grown {
			return err
		}
	}
	return s.stamp(ctx, chain)
}

func (s *Stamper) stamp(ctx context.Context, chain string) error {
	last, err := Latest(ctx, s.places[0], chain)
	if err != nil {
		return err
	} else if last == nil || last.Size == 0 {
		s.stamped[chain] = 0
		return nil
	}
	name := StampFile(chain, last.Size)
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
			if data, err = json.Marshal(Stamp{stampVersion, string(last.Note), response}); err != nil {
				return err
			}
			data = append(data, '\n')
		}
		if err := createEvidence(ctx, place, chain, name, data, s.settings.lockAt(chain, last.Time)); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("write timestamp to %s: %w", place, err)
		}
	}
	s.stamped[chain] = last.Size
	return nil
}

// StampedSizes returns the sizes at which a chain has a timestamp in a ledger or
// in anchors, smallest first.
func StampedSizes(ctx context.Context, backend Backend, chain string) ([]int64, error) {
	names, err := list(ctx, backend, chain+stampFolder)
	var sizes []int64
	for _, name := range names {
		if match := stampName.FindStringSubmatch(name); match != nil {
			if size, err := strconv.ParseInt(match[1], 10, 64); err == nil {
				sizes = append(sizes, size)
			}
		}
	}
	return sizes, err
}

// ReadStamp reads one timestamp. Nothing in it is verified.
func ReadStamp(ctx context.Context, backend Backend, chain string, size int64) (Stamp, error) {
	var s Stamp
	name := StampFile(chain, size)
	data, err := backend.Read(ctx, name, 0, 2*timestamp.MaxBytes)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil || s.Version != stampVersion {
		return s, fmt.Errorf("%w: %s/%s is not a timestamp of version %d", ErrDamaged, backend, name, stampVersion)
	}
	return s, nil
}
