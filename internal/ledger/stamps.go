package ledger

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/timestamp"
)

// A chain has at most one timestamp for each size, in a file that is written
// once. A timestamp speaks for itself, so it needs neither a lock nor an order.
const (
	stampFolder = "/timestamps"
	// StampVersion is the version of a Stamp.
	StampVersion = 1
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

// StampedSizes returns the sizes at which a chain has a timestamp in a ledger or
// in anchors, smallest first.
func StampedSizes(ctx context.Context, backend blob.Reader, chain string) ([]int64, error) {
	names, err := blob.List(ctx, backend, chain+stampFolder)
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
func ReadStamp(ctx context.Context, backend blob.Reader, chain string, size int64) (Stamp, error) {
	var s Stamp
	name := StampFile(chain, size)
	data, err := backend.Read(ctx, name, 0, 2*timestamp.MaxBytes)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil || s.Version != StampVersion {
		return s, fmt.Errorf("%w: %s/%s is not a timestamp of version %d", ErrDamaged, backend, name, StampVersion)
	}
	return s, nil
}
