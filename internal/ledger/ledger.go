// Package ledger is the ledger's format: lines, segments, indexes, trees and
// checkpoints. It reads them, and neither writes a file nor holds a key.
//
// A Ledger reads, also while a writer in another process appends. Segments and
// checkpoints are evidence. Indexes are derived from segments: where one is
// missing or damaged, readers do without it.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// The two classes that every ledger has.
const (
	// ClassDefault takes the records of every class that is not configured.
	ClassDefault = "default"
	// ClassLedger takes the ledger's admin records.
	ClassLedger = "ledger"
)

const (
	// FormatFile marks a ledger, and gives its version.
	FormatFile = "ledger.json"
	// FormatVersion is the version that this release reads and writes.
	FormatVersion = 1
	smallFile     = 64 << 10
)

var (
	// ErrEmpty means that a location holds no ledger.
	ErrEmpty = errors.New("nothing to read")
	// ErrDamaged means that a ledger's files are not as a writer left them.
	ErrDamaged = errors.New("damaged ledger")
)

// A class becomes part of a path, also where letter case is ignored.
var classPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// CheckClass reports whether a retention class may be configured.
func CheckClass(name string) error {
	if !classPattern.MatchString(name) || name == ClassLedger {
		return fmt.Errorf("retention class %q: a name is 1 to 64 lower-case letters, digits, _ or -, and is not %q", name, ClassLedger)
	}
	return nil
}

// ClassOf returns a chain's class. A chain's id is its class, a hyphen, and the
// id of its writer.
func ClassOf(chain string) string { return chain[:max(0, strings.LastIndexByte(chain, '-'))] }

// Format is the content of FormatFile.
type Format struct {
	Version int    `json:"version"`
	Writer  string `json:"writer"`
}

// Ledger reads a ledger. It is safe for concurrent use.
type Ledger struct{ Backend blob.Reader }

// Open opens an existing ledger by its location.
func Open(ctx context.Context, location string) (*Ledger, error) {
	backend, err := Locate(ctx, location)
	if err != nil {
		return nil, err
	}
	if _, err := backend.List(ctx, ""); err != nil {
		return nil, err
	}
	l := &Ledger{backend}
	if _, err := l.Format(ctx); !errors.Is(err, fs.ErrNotExist) {
		return l, err
	}
	// A copy of the chains alone is a ledger too.
	chains, err := l.Chains(ctx)
	if err == nil && !slices.ContainsFunc(chains, func(c Chain) bool { return len(c.Segments) > 0 }) {
		return nil, fmt.Errorf("%w: %s holds no ledger", ErrEmpty, location)
	}
	return l, err
}

// OpenAnchors opens existing anchors by their location.
func OpenAnchors(ctx context.Context, location string) (blob.Store, error) {
	backend, err := Locate(ctx, location)
	if err == nil {
		_, err = backend.List(ctx, "")
	}
	if err != nil {
		return nil, fmt.Errorf("read anchors: %w", err)
	}
	return backend, nil
}

// Format reads FormatFile, and refuses a version that this release does not know.
func (l *Ledger) Format(ctx context.Context) (Format, error) {
	var f Format
	data, err := l.Backend.Read(ctx, FormatFile, 0, smallFile)
	if err != nil {
		return f, err
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return f, fmt.Errorf("%w: %s/%s: %w", ErrDamaged, l.Backend, FormatFile, err)
	}
	if f.Version != FormatVersion {
		return f, fmt.Errorf("ledger %s has format version %d, and this release reads %d; use a newer release", l.Backend, f.Version, FormatVersion)
	}
	return f, nil
}

// Chain lists the segments of one chain, in order.
type Chain struct {
	ID       string
	Segments []Segment
	// Strays are files that are named like records but not like a segment.
	Strays []string
}

// ChainIDs returns the sorted names of the folders of a ledger or of anchors.
// Not each need hold a chain.
func ChainIDs(ctx context.Context, backend blob.Reader) ([]string, error) {
	names, err := blob.List(ctx, backend, "")
	var ids []string
	for _, name := range names {
		// A volume of its own has lost+found, which only root may read.
		if id, ok := strings.CutSuffix(name, "/"); ok && id != "lost+found" && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Chains lists every chain.
func (l *Ledger) Chains(ctx context.Context) ([]Chain, error) {
	ids, err := ChainIDs(ctx, l.Backend)
	if err != nil {
		return nil, err
	}
	var chains []Chain
	err = inorder.Collect(ids, func(id string) (Chain, error) { return l.Chain(ctx, id) }, func(chain Chain) error {
		chains = append(chains, chain)
		return nil
	})
	return chains, err
}

// Chain lists one chain. One that does not exist has no segments.
func (l *Ledger) Chain(ctx context.Context, id string) (Chain, error) {
	if b, ok := l.Backend.(blob.Bucket); ok {
		return listRuns(ctx, b, id)
	}
	names, err := blob.List(ctx, l.Backend, id)
	if _, ok := l.Backend.(blob.Appender); ok && err == nil {
		// A listing can miss both names of a segment that is closed meanwhile.
		// The next one cannot.
		var again []string
		if again, err = blob.List(ctx, l.Backend, id); !slices.Equal(names, again) {
			names = slices.Compact(slices.Sorted(slices.Values(append(names, again...))))
		}
	}
	chain := Chain{ID: id}
	for _, name := range names {
		segment, ok := ParseSegmentName(id, name)
		last := len(chain.Segments) - 1
		switch {
		case ok && last >= 0 && chain.Segments[last].First == segment.First:
			chain.Segments[last].Closed, chain.Segments[last].Leftover = true, true
		case ok:
			chain.Segments = append(chain.Segments, segment)
		case HoldsRecords(name):
			chain.Strays = append(chain.Strays, id+"/"+name)
		}
	}
	return chain, err
}

// Locate returns the Store for what a user typed or configured as a ledger or
// as anchors. It makes nothing.
func Locate(ctx context.Context, location string) (blob.Store, error) {
	if strings.Contains(location, "://") {
		return blob.OpenURL(ctx, location)
	}
	return dir.New(durable.OS, location), nil
}
