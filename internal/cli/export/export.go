// Package export puts chosen records into an evidence bundle.
package export

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// ErrNoRecords means that the filter chose nothing.
var ErrNoRecords = errors.New("no record meets the filters")

// Settings say what goes into a bundle.
type Settings struct {
	Reader *query.Reader
	// From is the bundle that Reader reads, or nil if it reads a ledger.
	From   *bundle.Archive
	Filter ledger.Filter
	// Artifacts are files, and folders to look through, to attach from.
	Artifacts []string
	Signer    signer.Signer
	// Registry, if set, has the pins of revoked keys for the bundle to prove, and the
	// keys against which the records are checked.
	Registry *keys.Registry
	// Authority, if set, timestamps the bundle.
	Authority *timestamp.Authority
	Now       time.Time
	// Scratch is the folder for a temporary copy of the bundle.
	Scratch string
}

// export is the making of one bundle.
type export struct {
	*Settings
	manifest  bundle.Manifest
	artifacts *artifacts
	// held holds the events written, and wanted those that they replace.
	held, wanted query.Set
	redacted     map[record.Redaction]int64
	// last is the sequence of each chain up to which proofs may be needed.
	last map[string]int64
	// untrusted says that the registry does not vouch for the key of a record that was written.
	untrusted bool
}

// Write writes a bundle and returns its manifest.
func Write(ctx context.Context, w io.Writer, settings Settings) (*bundle.Manifest, error) {
	x := &export{Settings: &settings, held: query.Set{}, wanted: query.Set{}, redacted: map[record.Redaction]int64{}}
	x.Reader.Registry = x.Registry
	var err error
	if x.artifacts, err = findArtifacts(ctx, x.Artifacts, x.From); err != nil {
		return nil, err
	}
	// The account is made from a first archive with the chosen records alone,
	// so it cannot tell of any other.
	scratch, err := os.CreateTemp(x.Scratch, ".spanseal-*.tmp")
	if err != nil {
		return nil, err
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()
	chosen, files, err := x.stage(ctx, scratch)
	if err != nil {
		return nil, err
	}
	out := bundle.NewWriter(w, x.Now)
	out.Authority = x.Authority
	if err := x.artifacts.attach(out); err != nil {
		return nil, err
	}
	x.describe()
	account, err := x.account(ctx, chosen)
	if err != nil {
		return nil, err
	}
	if _, err := out.Add(bundle.AccountFile, account); err != nil {
		return nil, err
	}
	if _, err := out.Add(bundle.SchemaFile, strings.NewReader(record.Schema)); err != nil {
		return nil, err
	}
	if err := out.Resume(chosen, files); err != nil {
		return nil, err
	}
	key, err := signer.KeyAt(ctx, x.Signer, out.Time())
	if err != nil {
		return nil, err
	}
	return &x.manifest, out.Seal(ctx, &x.manifest, key.ID, signer.Text(ctx, x.Signer, key))
}

// stage writes the records, their proofs and their checkpoints.
func (x *export) stage(ctx context.Context, file *os.File) (*bundle.Archive, []bundle.File, error) {
	out := bundle.NewWriter(file, x.Now)
	whole, last, err := x.Reader.Whole(ctx, x.Filter)
	if err != nil {
		return nil, nil, err
	}
	x.last = last
	var p *prover
	for entry, err := range whole {
		if err != nil {
			return nil, nil, err
		}
		if p == nil || p.Chain != entry.Chain {
			if p, err = x.newProver(ctx, entry.Chain); err != nil {
				return nil, nil, err
			}
			if _, err := out.Add(bundle.CheckpointOf(entry.Chain), bytes.NewReader(p.Note)); err != nil {
				return nil, nil, err
			}
			if err := x.addHistory(ctx, out, p); err != nil {
				return nil, nil, err
			}
		}
		if err := x.add(ctx, out, p, &entry); err != nil {
			return nil, nil, err
		}
	}
	if p == nil {
		return nil, nil, ErrNoRecords
	}
	files, err := out.Pause()
	if err != nil {
		return nil, nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, nil, err
	}
	archive, err := bundle.Open(file, size)
	return archive, files, err
}

func (x *export) add(ctx context.Context, out *bundle.Writer, p *prover, entry *ledger.Entry) error {
	e := &entry.Record.AuditEvent
	if query.Changed(entry) {
		return fmt.Errorf("%w: %s", ledger.ErrDamaged, story.Flaw(entry))
	}
	x.untrusted = x.untrusted || entry.Flaw != ""
	proof, err := p.prove(ctx, entry)
	if err != nil {
		return err
	}
	x.manifest.Records++
	x.held.Add(ledger.KeyOf(e.EventID))
	for _, id := range e.Replaces() {
		x.wanted.Add(ledger.KeyOf(id))
	}
	for _, redaction := range e.Privacy.Redactions {
		x.redacted[redaction]++
	}
	if err := x.artifacts.want(e); err != nil {
		return err
	}
	return out.AddRecord(entry.Chain, entry.Bytes, proof)
}

// describe puts the query, the omissions and the redactions into the manifest.
func (x *export) describe() {
	m := &x.manifest
	m.Query = map[string][]string{}
	for _, term := range x.Filter.Terms() {
		m.Query[term.Name] = term.Values
	}
	m.Omitted = slices.Collect(maps.Keys(x.artifacts.omitted))
	for key := range x.wanted {
		if !x.held.Has(key) {
			m.Omitted = append(m.Omitted, bundle.Omission{Kind: bundle.KindRecords, Ref: key.String(), Reason: "it is no longer in the ledger"})
		}
	}
	slices.SortFunc(m.Omitted, func(a, b bundle.Omission) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Ref, b.Ref), cmp.Compare(a.Digest, b.Digest))
	})
	for redaction, n := range x.redacted {
		m.Redacted = append(m.Redacted, bundle.Redaction{Path: redaction.Path, Method: redaction.Method, Records: n})
	}
	slices.SortFunc(m.Redacted, func(a, b bundle.Redaction) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	})
	x.held, x.wanted = nil, nil
}

func (x *export) account(ctx context.Context, chosen *bundle.Archive) (io.Reader, error) {
	d, err := query.Open(ctx, chosen.Ledger())
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	settings := report.Settings{Reader: d, Bundle: &x.manifest, Artifacts: slices.Sorted(maps.Values(x.artifacts.attached)), Now: x.Now}
	if x.untrusted {
		settings.Registry = x.Registry
	}
	if err := report.Write(ctx, &page, settings); err != nil {
		return nil, fmt.Errorf("write the account: %w", err)
	}
	return &page, nil
}
