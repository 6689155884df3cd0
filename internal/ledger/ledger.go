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

	"github.com/spanseal/spanseal/internal/bucket"
)

// The two classes that every ledger has.
const (
	// ClassDefault takes the records of every class that is not configured.
	ClassDefault = "default"
	// ClassLedger takes the ledger's own acts.
	ClassLedger = "ledger"
)

const (
	// FormatFile marks a ledger, and gives its version.
	FormatFile    = "ledger.json"
	formatVersion = 1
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

// format is the content of FormatFile.
type format struct {
	Version int    `json:"version"`
	Writer  string `json:"writer"`
}

// Ledger reads a ledger. It is safe for concurrent use.
type Ledger struct{ Backend Backend }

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
	if _, err := l.format(ctx); !errors.Is(err, fs.ErrNotExist) {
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
func OpenAnchors(ctx context.Context, location string) (Backend, error) {
	backend, err := Locate(ctx, location)
	if err == nil {
		_, err = backend.List(ctx, "")
	}
	if err != nil {
		return nil, fmt.Errorf("read anchors: %w", err)
	}
	return backend, nil
}

func (l *Ledger) format(ctx context.Context) (format, error) {
	var f format
	data, err := l.Backend.Read(ctx, FormatFile, 0, smallFile)
	if err != nil {
		return f, err
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return f, fmt.Errorf("%w: %s/%s: %w", ErrDamaged, l.Backend, FormatFile, err)
	}
	if f.Version != formatVersion {
		return f, fmt.Errorf("ledger %s has format version %d, and this release reads %d; use a newer release", l.Backend, f.Version, formatVersion)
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
func ChainIDs(ctx context.Context, backend Backend) ([]string, error) {
	names, err := list(ctx, backend, "")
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

// list returns a folder's sorted entries, and none if it is missing.
func list(ctx context.Context, backend Backend, folder string) ([]string, error) {
	names, err := backend.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}

// Chains lists every chain.
func (l *Ledger) Chains(ctx context.Context) ([]Chain, error) {
	ids, err := ChainIDs(ctx, l.Backend)
	if err != nil {
		return nil, err
	}
	var chains []Chain
	err = together(ids, func(id string) (Chain, error) { return l.Chain(ctx, id) }, func(chain Chain) error {
		chains = append(chains, chain)
		return nil
	})
	return chains, err
}

// Chain lists one chain. One that does not exist has no segments.
func (l *Ledger) Chain(ctx context.Context, id string) (Chain, error) {
	if b, ok := l.Backend.(*bucket.Bucket); ok {
		return listRuns(ctx, b, id)
	}
	names, err := list(ctx, l.Backend, id)
	if _, ok := l.Backend.(Appender); ok && err == nil {
		// A listing can miss both names of a segment that is closed meanwhile.
		// The next one cannot.
		var again []string
		if again, err = list(ctx, l.Backend, id); !slices.Equal(names, again) {
			names = slices.Compact(slices.Sorted(slices.Values(append(names, again...))))
		}
	}
	chain := Chain{ID: id}
	for _, name := range names {
		segment, ok := parseSegmentName(id, name)
		last := len(chain.Segments) - 1
		switch {
		case ok && last >= 0 && chain.Segments[last].First == segment.First:
			chain.Segments[last].Closed, chain.Segments[last].Twin = true, true
		case ok:
			chain.Segments = append(chain.Segments, segment)
		case HoldsRecords(name):
			chain.Strays = append(chain.Strays, id+"/"+name)
		}
	}
	return chain, err
}
