package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// bundledChain is a bundle's valid checkpoint of one chain.
type bundledChain struct {
	ledger.Checkpoint
	// registry has the pins that may count in this chain.
	registry *keys.Registry
}

func (c *bundledChain) sameSize(note []byte) bool {
	other, err := ledger.ParseCheckpoint(note)
	return err == nil && other.Size == c.Size
}

// bundled is one record of a bundle, and then what the checks made of it.
type bundled struct {
	line []byte
	// proof is nil where the file of proofs could not be read.
	proof []byte

	record         *record.Record
	failure, place *Failure
	proved         bool
}

// contentCheck goes through a bundle's records.
type contentCheck struct {
	*bundleCheck
	chains  map[string]*bundledChain // nil for a chain without a valid checkpoint
	parents parents
	// attached tells, by digest, whether a record names an attached artifact.
	attached map[string]bool
	omitted  map[bundle.Omission]bool
	// whole says that every record could be read.
	whole bool
}

func (b *bundleCheck) checkContent(ctx context.Context) error {
	c := &contentCheck{
		bundleCheck: b, chains: map[string]*bundledChain{}, parents: parents{seed: maphash.MakeSeed()},
		attached: map[string]bool{}, omitted: map[bundle.Omission]bool{}, whole: true,
	}
	for _, omission := range b.manifest.Omitted {
		omission.Reason = ""
		c.omitted[omission] = true
	}
	for _, file := range b.manifest.Files {
		if bundle.KindOf(file.Path) == bundle.KindArtifact {
			c.attached[file.Digest] = false
		}
	}
	for _, file := range b.manifest.Files {
		if bundle.KindOf(file.Path) == bundle.KindRecords {
			if err := cmp.Or(ctx.Err(), c.checkPart(ctx, file.Path)); err != nil {
				return err
			}
		}
	}
	c.checkTotals()
	return nil
}

// chain checks a chain's checkpoint when it is first needed.
func (c *contentCheck) chain(ctx context.Context, id string) (*bundledChain, error) {
	if chain, known := c.chains[id]; known {
		return chain, nil
	}
	c.chains[id] = nil
	note, ok := c.read(bundle.CheckpointOf(id), bundle.MaxNoteBytes)
	if !ok {
		c.report.skip(StepCheckpoints, "not for a file that cannot be read")
		return nil, nil
	}
	registry := c.checkHistory(id, note)
	checkpoint, failure := checkNote(note, id, registry)
	if failure != nil {
		c.report.fail(*failure)
		return nil, nil
	}
	if checkpoint.Occasion == ledger.OccasionCommand {
		c.report.Notes = append(c.report.Notes, fmt.Sprintf("the checkpoint of chain %s was signed by a command, not by the recorder", id))
	}
	c.chains[id] = &bundledChain{checkpoint, registry}
	if c.settings.Anchors == "" {
		return c.chains[id], nil
	}
	return c.chains[id], c.checkAnchored(ctx, c.chains[id])
}

// checkPart checks one file of records with its proofs.
func (c *contentCheck) checkPart(ctx context.Context, path string) error {
	chain, err := c.chain(ctx, bundle.ChainOf(path))
	if err != nil {
		return err
	}
	records, ok := c.read(path, bundle.MaxPartBytes)
	if !ok {
		c.whole = false
		for _, step := range append(slices.Clone(recordSteps), StepProofs) {
			c.report.skip(step, "not for a file that cannot be read")
		}
		return nil
	}
	proofs, _ := c.read(bundle.ProofsOf(path), bundle.MaxPartBytes)
	work := func(job []bundled) []bundled {
		for i := range job {
			c.checkBundled(&job[i], chain)
		}
		return job
	}
	for job := range inOrder(pairLines(records, proofs), work) {
		for i := range job {
			c.add(&job[i], chain)
		}
		if c.settings.Progress != nil {
			c.settings.Progress(c.report.Records)
		}
	}
	return nil
}

// pairLines cuts a file of records and its proofs into jobs.
func pairLines(records, proofs []byte) iter.Seq[[]bundled] {
	return func(yield func([]bundled) bool) {
		var job []bundled
		rest := proofs
		for line := range bytes.Lines(records) {
			next := bundled{line: bytes.TrimSuffix(line, []byte("\n"))}
			if proofs != nil {
				next.proof, rest, _ = bytes.Cut(rest, []byte("\n"))
				next.proof = append([]byte{}, next.proof...)
			}
			if job = append(job, next); len(job) == jobSize {
				if !yield(job) {
					return
				}
				job = nil
			}
		}
		yield(job)
	}
}

// checkBundled does what needs no other record. It runs on any goroutine.
func (c *contentCheck) checkBundled(b *bundled, chain *bundledChain) {
	r, signed, err := record.ParseWithLibraries(b.line)
	registry := c.registry // Without a checkpoint, the bundle has failed already.
	if chain != nil {
		registry = chain.registry
	}
	if b.failure = checkRecord(r, signed, err, registry); b.failure != nil {
		return
	}
	sequence := r.AuditEvent.Sequence
	b.record, b.place = r, &Failure{ChainID: r.Integrity.ChainID, Sequence: new(sequence), EventID: r.AuditEvent.EventID}
	var proof bundle.Proof
	b.proved = chain != nil && r.Integrity.ChainID == chain.Chain &&
		len(b.proof) < bundle.MaxNoteBytes && json.Unmarshal(b.proof, &proof, json.RejectUnknownMembers(true)) == nil && proof.Sequence == sequence &&
		tlog.CheckRecord(proof.Hashes, chain.Size, chain.Root, sequence, ledger.Leaf(signed)) == nil
}

func (c *contentCheck) add(b *bundled, chain *bundledChain) {
	c.report.Records++
	switch {
	case b.failure != nil:
		c.report.failRecord(*b.failure)
		c.report.skip(StepProofs, "not for records that failed an earlier step")
		c.whole = false
		return
	case chain == nil || b.proof == nil:
		c.report.skip(StepProofs, "not without the proofs and a valid checkpoint")
	case !b.proved:
		c.report.fail(b.place.with(StepProofs, CodeProofInvalid, "the proof does not lead to the checkpoint of %d records", chain.Size))
	}
	e := &b.record.AuditEvent
	c.parents.add(e.EventID, e.Replaces(), *b.place)
	for _, digest := range bundle.Attachable(e) {
		if _, ok := c.attached[digest]; ok {
			c.attached[digest] = true
		}
	}
	for _, artifact := range e.Evidence.Artifacts {
		if !c.attached[artifact.Digest] && !c.omitted[bundle.Omission{Kind: bundle.KindArtifact, Ref: artifact.Ref, Digest: artifact.Digest}] {
			c.failFile(bundle.KindArtifact, faultMissing, "%s names %.200q, which is neither attached nor declared omitted", e.EventID, artifact.Ref)
		}
	}
}

// checkTotals does what needs every record.
func (c *contentCheck) checkTotals() {
	if !c.whole {
		c.report.skip(StepParents, "not while a record cannot be read")
		c.report.skip(StepArtifacts, "not while a record cannot be read")
		return
	}
	if c.report.Records != c.manifest.Records {
		c.failFile(bundle.KindRecords, faultMismatch, "the manifest counts %d records, and the files hold %d", c.manifest.Records, c.report.Records)
	}
	for _, parent := range c.parents.missing() {
		if !c.omitted[bundle.Omission{Kind: bundle.KindRecords, Ref: parent.id}] {
			place := Failure{ChainID: parent.chain, Sequence: new(parent.sequence), EventID: parent.by}
			c.report.fail(place.with(StepParents, CodeParentMissing, "it replaces %s, which is neither in the bundle nor declared omitted", parent.id))
		}
	}
	for _, file := range c.manifest.Files {
		if bundle.KindOf(file.Path) == bundle.KindArtifact && !c.attached[file.Digest] {
			c.failFile(bundle.KindArtifact, faultMismatch, "no record has the digest of %s", file.Path)
		}
	}
}
