package bundle

import (
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/ledger"
)

// MaxHistoryBytes is room for a timestamp and some hundred pins.
const MaxHistoryBytes = 1 << 20

// History ties earlier states of a chain to the bundle's checkpoint of it.
type History struct {
	// Pins are for those that the registry had for revoked keys.
	Pins []Earlier `json:"pins,omitempty"`
	// Timestamp is the ledger's first that covers the chosen records, or else its last.
	Timestamp *EarlierStamp `json:"timestamp,omitzero"`
}

// Earlier proves that the checkpoint's tree extends the one of the given size.
type Earlier struct {
	Size   int64          `json:"size"`
	Hashes tlog.TreeProof `json:"hashes"`
}

// EarlierStamp is a timestamped checkpoint with such a proof.
type EarlierStamp struct {
	Stamp  ledger.Stamp   `json:"stamp"`
	Hashes tlog.TreeProof `json:"hashes"`
}

// HistoryOf returns the path of a chain's History. A chain need not have one.
func HistoryOf(chain string) string { return "checkpoints/" + chain + ".json" }
