package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
)

// ErrEmpty means that there was nothing to verify.
var ErrEmpty = ledger.ErrEmpty

// errNoEarlier is not ErrEmpty, which a watch takes for "no record yet".
var errNoEarlier = errors.New("holds no ledger")

// Settings say what a ledger is checked against.
type Settings struct {
	// Registry is required.
	Registry *keys.Registry
	// Anchors is the location of the anchors. Without it, no ledger is valid.
	Anchors string
	// Earlier are the locations of ledgers that the same processor wrote to before
	// this one. They are searched for parents, and not verified.
	Earlier []string
	// TimestampRoots are the timestamp authorities to trust. Without them,
	// timestamps are not checked and prove nothing.
	TimestampRoots *x509.CertPool
	// CrossCheckAll has every record of a ledger checked with libraries that the
	// writer does not use. Otherwise a sample is, and all of a bundle.
	CrossCheckAll bool
	// Progress, if set, is told from time to time how many records are done.
	Progress func(records int64)
	// Each, if set, is given each record of a ledger that passes its own checks, by chain and
	// sequence, before there is a verdict. It serves Spanseal's own readers.
	Each func(ledger.Entry)
}

// ledgerCheck is one verification of a ledger.
type ledgerCheck struct {
	ledger   *ledger.Ledger
	anchors  blob.Reader // may be nil
	earlier  []*ledger.Ledger
	registry *keys.Registry
	roots    *x509.CertPool // may be nil
	progress func(records int64)
	each     func(ledger.Entry) // may be nil
	seed     maphash.Seed
	// whyNoAnchors counts only if anchors is nil.
	whyNoAnchors string
	// watched has each chain remember its checkpoints.
	watched       bool
	crossCheckAll bool

	report    *Report
	parents   parents
	omissions omissions
	chains    map[string]*chainCheck
}

// Ledger verifies the ledger at a location, on all cores. The ledger may be
// written meanwhile.
func Ledger(ctx context.Context, location string, settings Settings) (*Report, error) {
	l, err := newLedgerCheck(ctx, location, settings)
	if err != nil {
		return nil, err
	}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	if err := checkNotEmpty(l.report, location); err != nil {
		return nil, err
	}
	return l.report, nil
}

// checkNotEmpty keeps a ledger without a record from passing as valid.
func checkNotEmpty(report *Report, location string) error {
	if report.Records == 0 && report.Status != StatusFailed {
		return fmt.Errorf("%w: %s holds no record", ErrEmpty, location)
	}
	return nil
}

func (l *ledgerCheck) run(ctx context.Context) error {
	ids, err := l.chainIDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		chain := l.chain(id)
		if err := chain.run(ctx); err != nil {
			return err
		}
		if chain.Size > 0 || !chain.AnchoredAt.IsZero() {
			l.report.Chains = append(l.report.Chains, chain.ChainReport)
		}
	}
	l.concludeStamps()
	if err := l.checkVersions(ctx); err != nil {
		return err
	}
	return l.checkParents(ctx)
}

// chain returns the check of a chain, which goes on where it last stopped.
func (l *ledgerCheck) chain(id string) *chainCheck {
	if l.chains[id] == nil {
		l.chains[id] = &chainCheck{ledgerCheck: l, ChainReport: ChainReport{ID: id}}
	}
	return l.chains[id]
}

func newLedgerCheck(ctx context.Context, location string, settings Settings) (*ledgerCheck, error) {
	theLedger, err := ledger.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	l := &ledgerCheck{
		ledger: theLedger, registry: settings.Registry, roots: settings.TimestampRoots, progress: settings.Progress, seed: maphash.MakeSeed(),
		chains: map[string]*chainCheck{}, whyNoAnchors: "no anchors were given, so records could have been cut off or rewritten unnoticed",
		crossCheckAll: settings.CrossCheckAll, each: settings.Each,
	}
	l.parents.seed = l.seed
	if l.progress == nil {
		l.progress = func(int64) {}
	}
	if settings.Anchors != "" {
		if l.anchors, err = ledger.OpenAnchors(ctx, settings.Anchors); err != nil {
			return nil, err
		} else if blob.Same(l.anchors, theLedger.Backend) {
			l.anchors, l.whyNoAnchors = nil, "a ledger cannot be its own anchors"
		}
	}
	for _, location := range settings.Earlier {
		earlier, err := ledger.Open(ctx, location)
		if errors.Is(err, ledger.ErrEmpty) {
			err = fmt.Errorf("%s %w", location, errNoEarlier)
		}
		if err != nil {
			return nil, fmt.Errorf("read earlier ledger: %w", err)
		}
		l.earlier = append(l.earlier, earlier)
	}
	l.startReport()
	return l, nil
}

func (l *ledgerCheck) startReport() {
	l.report = newReport("ledger", l.registry, StepChain, StepCheckpoints, StepAnchors, StepParents, StepOmissions)
	l.report.NotCovered = append(l.report.NotCovered, "that no record was cut off after the last anchor")
	if l.anchors == nil {
		l.report.skip(StepAnchors, l.whyNoAnchors)
	}
}

// chainIDs returns the chains of the ledger, of the anchors, and those known already.
func (l *ledgerCheck) chainIDs(ctx context.Context) ([]string, error) {
	names, err := l.ledger.Backend.List(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if ledger.HoldsRecords(name) && !ledger.InBucket(l.ledger.Backend) {
			l.stray(name)
		}
	}
	ids, err := ledger.ChainIDs(ctx, l.ledger.Backend)
	var anchored []string
	if err == nil && l.anchors != nil {
		anchored, err = ledger.ChainIDs(ctx, l.anchors)
	}
	ids = slices.AppendSeq(append(ids, anchored...), maps.Keys(l.chains))
	ids = append(ids, pinnedSiblings(l.registry, ids)...)
	return slices.Compact(slices.Sorted(slices.Values(ids))), err
}

// strayDepth is how far below a chain's folder records are looked for. Links can make a loop.
const strayDepth = 4

// findStraysBelow reports the records in a folder's subfolders, which other
// tools would read as part of the ledger. Hidden ones may be a file system's snapshots.
func (l *ledgerCheck) findStraysBelow(ctx context.Context, folder string, depth int) error {
	names, err := l.ledger.Backend.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(names) && err == nil; i++ {
		name, isFolder := strings.CutSuffix(names[i], "/")
		if isFolder && name[0] != '.' && depth < strayDepth {
			err = l.findStraysBelow(ctx, folder+"/"+name, depth+1)
		} else if depth > 0 && ledger.HoldsRecords(name) {
			l.stray(folder + "/" + name)
		}
	}
	return err
}

func (l *ledgerCheck) stray(name string) {
	l.report.fail(Failure{}.with(StepChain, CodeUnexpectedFile, "%s is named like records, but is no part of a chain", name))
}
