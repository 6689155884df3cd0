package verify

import (
	"context"
	"crypto/x509"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/spanseal/spanseal/internal/store"
	"github.com/spanseal/spanseal/keys"
)

// ErrEmpty means that there was nothing to verify.
var ErrEmpty = store.ErrEmpty

// Settings say what a ledger is checked against.
type Settings struct {
	// Registry is required.
	Registry *keys.Registry
	// Anchors is the location of the anchors. Without it, no ledger is valid.
	Anchors string
	// TimestampRoots are the timestamp authorities to trust. Without them,
	// timestamps are not checked and prove nothing.
	TimestampRoots *x509.CertPool
	// Progress, if set, is told from time to time how many records are done.
	Progress func(records int64)
}

// ledgerCheck is one verification of a ledger.
type ledgerCheck struct {
	ledger   *store.Ledger
	anchors  store.Backend // may be nil
	registry *keys.Registry
	roots    *x509.CertPool // may be nil
	progress func(records int64)
	seed     maphash.Seed

	report    *Report
	parents   parents
	omissions omissions
}

// Ledger verifies the ledger at a location, on all cores. The ledger may be
// written meanwhile.
func Ledger(ctx context.Context, location string, settings Settings) (*Report, error) {
	l, err := newLedgerCheck(ctx, location, settings)
	if err != nil {
		return nil, err
	}
	ids, err := l.chainIDs(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		chain := &chainCheck{ledgerCheck: l, ChainReport: ChainReport{ID: id}}
		if err := chain.run(ctx); err != nil {
			return nil, err
		}
		if chain.Size > 0 || !chain.AnchoredAt.IsZero() {
			l.report.Chains = append(l.report.Chains, chain.ChainReport)
		}
	}
	l.concludeStamps()
	if err := l.checkVersions(ctx); err != nil {
		return nil, err
	}
	if err := l.checkParents(ctx); err != nil {
		return nil, err
	}
	if l.report.Records == 0 && l.report.Status != StatusFailed {
		return nil, fmt.Errorf("%w: %s holds no record", ErrEmpty, location)
	}
	return l.report, nil
}

func newLedgerCheck(ctx context.Context, location string, settings Settings) (*ledgerCheck, error) {
	ledger, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	l := &ledgerCheck{
		ledger: ledger, registry: settings.Registry, roots: settings.TimestampRoots, progress: settings.Progress, seed: maphash.MakeSeed(),
		report: newReport("ledger", settings.Registry, StepChain, StepCheckpoints, StepAnchors, StepParents, StepOmissions),
	}
	l.parents.seed = l.seed
	l.report.NotCovered = append(l.report.NotCovered, "that no record was cut off after the last anchor")
	if l.progress == nil {
		l.progress = func(int64) {}
	}
	if settings.Anchors == "" {
		l.report.skip(StepAnchors, "no anchors were given, so records could have been cut off or rewritten unnoticed")
		return l, nil
	}
	if l.anchors, err = store.OpenAnchors(ctx, settings.Anchors); err != nil {
		return nil, err
	}
	if store.Same(l.anchors, ledger.Backend) {
		l.anchors = nil
		l.report.skip(StepAnchors, "a ledger cannot be its own anchors")
	}
	return l, nil
}

// chainIDs returns the chains of the ledger and of the anchors.
func (l *ledgerCheck) chainIDs(ctx context.Context) ([]string, error) {
	names, err := l.ledger.Backend.List(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if store.HoldsRecords(name) && !store.InBucket(l.ledger.Backend) {
			l.stray(name)
		}
	}
	ids, err := store.ChainIDs(ctx, l.ledger.Backend)
	if err != nil || l.anchors == nil {
		return ids, err
	}
	anchored, err := store.ChainIDs(ctx, l.anchors)
	return slices.Compact(slices.Sorted(slices.Values(append(ids, anchored...)))), err
}

func (l *ledgerCheck) stray(name string) {
	l.report.fail(Failure{}.with(StepChain, CodeUnexpectedFile, "%s is named like records, but is no part of a chain", name))
}
