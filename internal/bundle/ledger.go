package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
)

// Ledger presents the records as a ledger with gaps, for reading. A line's
// Sequence there only orders it; the record holds its true sequence.
func (a *Archive) Ledger() *ledger.Ledger { return &ledger.Ledger{Backend: records{a}} }

// records is a blob.Reader over the folder of records.
type records struct{ archive *Archive }

func (records) String() string { return "the bundle" }

func (r records) List(_ context.Context, folder string) ([]string, error) {
	prefix := strings.TrimSuffix(recordsFolder+folder, "/") + "/"
	var names []string
	for path := range r.archive.files {
		if rest, ok := strings.CutPrefix(path, prefix); ok && pathPatterns[KindRecords].MatchString(path) {
			names = append(names, strings.SplitAfter(rest, "/")[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (r records) Read(_ context.Context, name string, offset, limit int64) ([]byte, error) {
	data, err := r.archive.Read(recordsFolder+name, MaxPartBytes)
	if errors.Is(err, ErrMalformed) {
		return nil, fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
	}
	data = data[min(offset, int64(len(data))):]
	return data[:min(limit, int64(len(data)))], err
}
