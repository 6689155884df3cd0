package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/stamp"
)

// A chain has at most one timestamp for each size, in a file that is written
// once. A timestamp speaks for itself, so it needs neither a lock nor an order.
const (
	stampFolder  = "/timestamps"
	stampVersion = 1
)

var stampName = regexp.MustCompile(`^[0-9]{20}\.json$`)

// Stamp is a signed checkpoint with an RFC 3161 token for those very bytes.
type Stamp struct {
	Version int    `json:"version"`
	Note    string `json:"checkpoint"`
	Token   []byte `json:"token"`
}

// Stamper has checkpoints timestamped. It is not safe for concurrent use.
type Stamper struct {
	authority *stamp.Authority
	places    []Backend
}

// NewStamper returns a Stamper that writes to a ledger and to its anchors, which may be nil.
func NewStamper(authority *stamp.Authority, ledger, anchors Backend) *Stamper {
	if anchors == nil {
		return &Stamper{authority, []Backend{ledger}}
	}
	return &Stamper{authority, []Backend{ledger, anchors}}
}

// Stamp timestamps the last checkpoint of each chain that has grown since its
// last timestamp, and reports whether there was one. It takes no lock, so a
// slow authority holds up nobody else.
func (s *Stamper) Stamp(ctx context.Context, chains []string) (grown bool, err error) {
	for _, chain := range chains {
		wrote, chainErr := s.stamp(ctx, chain)
		grown, err = grown || wrote, errors.Join(err, chainErr)
	}
	return grown, err
}

func (s *Stamper) stamp(ctx context.Context, chain string) (wrote bool, err error) {
	last, err := Latest(ctx, s.places[0], chain)
	if err != nil || last == nil || last.Size == 0 {
		return false, err
	}
	name := fmt.Sprintf("%s%s/%0*d.json", chain, stampFolder, nameDigits, last.Size)
	var data []byte
	for _, place := range s.places {
		found, err := place.Read(ctx, name, 0, 2*stamp.MaxTokenBytes)
		if err == nil {
			data = found
			continue
		} else if !errors.Is(err, fs.ErrNotExist) {
			return wrote, err
		}
		if data == nil {
			token, err := s.authority.Stamp(ctx, last.Note)
			if err != nil {
				return wrote, err
			}
			if data, err = json.Marshal(Stamp{stampVersion, string(last.Note), token}); err != nil {
				return wrote, err
			}
			data = append(data, '\n')
		}
		if err := place.Create(ctx, name, data); err != nil && !errors.Is(err, fs.ErrExist) {
			return wrote, fmt.Errorf("write timestamp to %s: %w", place, err)
		}
		wrote = true
	}
	return wrote, nil
}

// Chains returns the ids of the chains that the writer appends to.
func (w *Writer) Chains() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	ids := make([]string, len(w.chains))
	for i, c := range w.chains {
		ids[i] = c.id
	}
	return ids
}

// StampNames lists a chain's timestamps in a ledger or in anchors, smallest size first.
func StampNames(ctx context.Context, backend Backend, chain string) ([]string, error) {
	listed, err := list(ctx, backend, chain+stampFolder)
	var names []string
	for _, name := range listed {
		if stampName.MatchString(name) {
			names = append(names, chain+stampFolder+"/"+name)
		}
	}
	return names, err
}

// ReadStamp reads a file that StampNames listed. Nothing in it is verified.
func ReadStamp(ctx context.Context, backend Backend, name string) (Stamp, error) {
	var s Stamp
	data, err := backend.Read(ctx, name, 0, 2*stamp.MaxTokenBytes)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil || s.Version != stampVersion {
		return s, fmt.Errorf("%w: %s/%s is not a timestamp of version %d", ErrDamaged, backend, name, stampVersion)
	}
	return s, nil
}
