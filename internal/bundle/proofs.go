package bundle

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"
)

// Proofs returns a function that gives the proofs of a chain's records. It must
// be asked in the order of sequence.
func (a *Archive) Proofs(chain string) func(ctx context.Context, sequence int64) (tlog.RecordProof, error) {
	paths := slices.DeleteFunc(a.Paths(), func(path string) bool { return KindOf(path) != KindProofs || ChainOf(path) != chain })
	var rest []byte
	return func(ctx context.Context, sequence int64) (_ tlog.RecordProof, err error) {
		for ctx.Err() == nil && (len(rest) > 0 || len(paths) > 0) {
			if len(rest) == 0 {
				if rest, err = a.Read(paths[0], MaxPartBytes); err != nil {
					return nil, err
				}
				paths = paths[1:]
			}
			var line []byte
			var proof Proof
			line, rest, _ = bytes.Cut(rest, []byte("\n"))
			if len(line) < MaxNoteBytes && json.Unmarshal(line, &proof) == nil && proof.Sequence == sequence {
				return proof.Hashes, nil
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w: it has no proof of record %d of chain %s", ErrMalformed, sequence, chain)
	}
}
