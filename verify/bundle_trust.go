package verify

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// A revoked key counts in a bundle in three cases:
//
//   - A trusted timestamp shows that the whole bundle was sealed before the revocation.
//   - Another key sealed it, and proofs tie its checkpoints to the registry's pins.
//   - Another key sealed it before the revocation, when there were no pins to
//     prove. That key's word is then taken for the records below the pins' sizes.

// checkTimestamp checks the timestamp of the manifest's signature, and sets the
// registry that the bundle is judged by.
func (b *bundleCheck) checkTimestamp(signature []byte) {
	b.registry = b.settings.Registry
	if !b.archive.Has(bundle.TimestampFile) {
		return
	}
	response, _ := b.archive.Read(bundle.TimestampFile, timestamp.MaxBytes) // What cannot be read does not parse.
	at, ok := b.trustedTime(bundle.TimestampFile, response, signature)
	if !ok {
		return
	}
	b.report.TimestampedAt = at
	b.registry = amended(b.registry, func(key *keys.Key) {
		if !at.Before(key.RevokedAt) {
			return
		}
		if key.ID == b.manifest.KeyID {
			b.report.note(fmt.Sprintf("key %s is revoked as of %s, but the bundle is provably older", key.ID, record.Time(key.RevokedAt)))
		}
		key.RevokedAt, key.Pins = time.Time{}, nil
	})
}

// trustedTime returns the time by which data provably existed. Without roots it
// can still tell a timestamp that was changed.
func (b *bundleCheck) trustedTime(path string, response, data []byte) (time.Time, bool) {
	at, err := timestamp.Check(response, data, b.settings.TimestampRoots)
	switch {
	case err == nil:
		b.report.step(StepTimestamps)
	case errors.Is(err, timestamp.ErrNoRoots):
		b.report.note(uncheckedTimestamps)
	default:
		b.report.fail(Failure{}.with(StepTimestamps, CodeTimestampInvalid, "%s: %s", path, err))
	}
	return at, err == nil
}

// concludeStamps tells an auditor who asked for timestamps that there was none.
func (b *bundleCheck) concludeStamps() {
	if b.settings.TimestampRoots != nil && !slices.ContainsFunc(b.report.Steps, func(s StepResult) bool { return s.Step == StepTimestamps }) {
		b.report.skip(StepTimestamps, "the bundle has no timestamp")
	}
}

// checkHistory checks what ties earlier states of a chain to its checkpoint,
// and returns the registry with only those pins that may count in that chain.
func (b *bundleCheck) checkHistory(chain string, note []byte) *keys.Registry {
	checkpoint, err := ledger.ParseCheckpoint(note)
	if err != nil {
		return withoutPins(b.registry)
	}
	extends := func(size int64, root tlog.Hash, proof tlog.TreeProof) bool {
		return tlog.CheckTree(proof, checkpoint.Size, checkpoint.Root, size, root) == nil
	}
	history := b.readHistory(chain)
	if s := history.Timestamp; s != nil {
		earlier, err := ledger.ParseCheckpoint([]byte(s.Stamp.Note))
		if err != nil || !extends(earlier.Size, earlier.Root, s.Hashes) {
			b.report.fail(Failure{ChainID: chain}.with(StepTimestamps, CodeTimestampInvalid, "the timestamp is of other records than the bundle's checkpoint"))
		} else if at, ok := b.trustedTime(bundle.HistoryOf(chain), s.Stamp.Response, []byte(s.Stamp.Note)); ok {
			b.report.note(fmt.Sprintf("in chain %s, the records below sequence %d provably existed at %s", chain, earlier.Size, record.Time(at)))
		}
	}
	return amended(b.registry, func(key *keys.Key) {
		key.Pins = slices.DeleteFunc(slices.Clone(key.Pins), func(pin keys.Pin) bool {
			var proof tlog.TreeProof // Trees of one size need none.
			if i := slices.IndexFunc(history.Pins, func(e bundle.Earlier) bool { return e.Size == pin.Size }); i >= 0 {
				proof = history.Pins[i].Hashes
			}
			// The manifest's key is not revoked, or the check would have ended.
			older := b.manifest.CreatedAt.Before(key.RevokedAt) && pin.Size != checkpoint.Size
			return pin.ChainID != chain || !older && !extends(pin.Size, pinRoot(pin), proof)
		})
	})
}

func (b *bundleCheck) readHistory(chain string) (history bundle.History) {
	path := bundle.HistoryOf(chain)
	if _, listed := b.listed[path]; !listed {
		return history
	}
	if text, ok := b.read(path, bundle.MaxHistoryBytes); ok && json.Unmarshal(text, &history, json.RejectUnknownMembers(true)) != nil {
		b.report.fail(Failure{ChainID: chain}.with(StepCheckpoints, CodeCheckpointInvalid, "%s is malformed", path))
		return bundle.History{}
	}
	return history
}
