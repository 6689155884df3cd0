package verify

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// The steps that only a bundle has.
const (
	StepManifest  Step = "manifest"
	StepFiles     Step = "files"
	StepProofs    Step = "proofs"
	StepArtifacts Step = "artifacts"
)

// The codes that only a bundle has. Besides these, each kind of listed file
// (records, proofs, checkpoint, artifact, schema, account) has three: its name
// and _mismatch, _missing or _unlisted, as in artifact_mismatch.
const (
	CodeMalformedBundle          Code = "malformed_bundle"
	CodeUnsupportedBundleVersion Code = "unsupported_bundle_version"
	CodeManifestMissing          Code = "manifest_missing"
	CodeManifestInvalid          Code = "manifest_invalid"
	CodeManifestUnsigned         Code = "manifest_unsigned"
	CodeManifestSignatureInvalid Code = "manifest_signature_invalid"
	CodeProofInvalid             Code = "proof_invalid"
)

// What can be wrong with a listed file.
const (
	faultMismatch = "_mismatch"
	faultMissing  = "_missing"
	faultUnlisted = "_unlisted"
)

// bundleCheck is one verification of a bundle.
type bundleCheck struct {
	archive  *bundle.Archive
	manifest *bundle.Manifest
	// listed holds the manifest's files by path.
	listed   map[string]bundle.File
	settings Settings
	// registry is that of settings, less the revocations that the bundle provably predates.
	registry *keys.Registry
	report   *Report
}

// Bundle verifies an evidence bundle. It needs only the registry. If anchors are
// given, each of the bundle's checkpoints must be among them too.
func Bundle(ctx context.Context, file io.ReaderAt, size int64, settings Settings) (*Report, error) {
	report := newReport("bundle", settings.Registry, StepManifest, StepFiles, StepCheckpoints, StepProofs, StepParents, StepArtifacts)
	report.NotCovered = append(report.NotCovered,
		"that no later amendment exists, or that the ledger holds no other record that meets the query",
		"that account.html tells the records truly; 'spanseal report' makes an account from the records themselves")
	b := &bundleCheck{settings: settings, report: report, listed: map[string]bundle.File{}}
	if failure := b.readManifest(file, size); failure != nil {
		report.fail(*failure)
		for _, step := range report.Steps {
			report.skip(step.Step, "not without a valid manifest")
		}
		return report, nil
	}
	if err := b.checkFiles(ctx); err != nil {
		return nil, err
	}
	if err := b.checkContent(ctx); err != nil {
		return nil, err
	}
	b.concludeStamps()
	if n := len(b.manifest.Omitted); n > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("the manifest declares omissions (%d): the records name things that the bundle does not hold", n))
	}
	return report, nil
}

// readManifest opens the archive and checks who sealed it. No other file is
// unpacked before that, so the signed sizes bound the work.
func (b *bundleCheck) readManifest(file io.ReaderAt, size int64) *Failure {
	failure := func(code Code, detail any) *Failure { return new(Failure{}.with(StepManifest, code, "%.300v", detail)) }
	var err error
	if b.archive, err = bundle.Open(file, size); err != nil {
		return failure(CodeMalformedBundle, err)
	}
	text, err := b.archive.Read(bundle.ManifestFile, bundle.MaxManifestBytes)
	if err == nil {
		b.manifest, err = bundle.ParseManifest(text)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return failure(CodeManifestMissing, "there is no "+bundle.ManifestFile)
	case errors.Is(err, bundle.ErrUnsupportedVersion):
		return failure(CodeUnsupportedBundleVersion, err)
	case err != nil:
		return failure(CodeManifestInvalid, err)
	case !b.archive.Has(bundle.SignatureFile):
		return failure(CodeManifestUnsigned, "there is no "+bundle.SignatureFile)
	}
	signature, err := b.archive.Read(bundle.SignatureFile, ed25519.SignatureSize)
	b.checkTimestamp(signature)
	key, refusal := keyAt(b.registry, b.manifest.KeyID, b.manifest.CreatedAt)
	if refusal != nil {
		return failure(refusal.Code, refusal.Detail)
	}
	if err != nil || !ed25519.Verify(key.PublicKey, b.manifest.Signed(text), signature) {
		return failure(CodeManifestSignatureInvalid, "the manifest is not as the registry's key "+key.ID+" signed it")
	}
	for _, file := range b.manifest.Files {
		b.listed[file.Path] = file
	}
	return nil
}

func (b *bundleCheck) failFile(kind bundle.Kind, fault, format string, args ...any) {
	step := StepFiles
	if kind == bundle.KindArtifact {
		step = StepArtifacts
	}
	b.report.fail(Failure{}.with(step, Code(string(kind)+fault), format, args...))
}

// checkFiles holds the archive against the manifest's list.
func (b *bundleCheck) checkFiles(ctx context.Context) error {
	for _, path := range b.archive.Paths() {
		if _, ok := b.listed[path]; ok || slices.Contains([]string{bundle.ManifestFile, bundle.SignatureFile, bundle.TimestampFile}, path) {
			continue
		}
		if kind := bundle.KindOf(path); kind != "" {
			b.failFile(kind, faultUnlisted, "the manifest does not list %s", path)
		} else {
			b.report.fail(Failure{}.with(StepFiles, CodeUnexpectedFile, "%.200q is no part of a bundle", path))
		}
	}
	for _, file := range b.manifest.Files {
		hash := sha256.New()
		switch err := b.archive.Copy(hash, file.Path, file.Size); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist):
			b.failFile(bundle.KindOf(file.Path), faultMissing, "%s is gone", file.Path)
		case err != nil || record.Hash(hash.Sum(nil)).String() != file.Digest:
			b.failFile(bundle.KindOf(file.Path), faultMismatch, "%s is not the file that the manifest lists", file.Path)
		}
	}
	return nil
}

// read returns a listed file of records, proofs or a checkpoint. If it cannot,
// a failure has been recorded.
func (b *bundleCheck) read(path string, limit int64) ([]byte, bool) {
	file, ok := b.listed[path]
	if !ok {
		b.failFile(bundle.KindOf(path), faultMissing, "the records need %s, which the manifest does not list", path)
		return nil, false
	} else if file.Size > limit {
		b.report.fail(Failure{}.with(StepFiles, CodeMalformedBundle, "%s is larger than %d bytes", path, limit))
		return nil, false
	}
	data, err := b.archive.Read(path, file.Size)
	return data, err == nil
}

// checkAnchored looks for one of the bundle's checkpoints among the anchors.
func (b *bundleCheck) checkAnchored(ctx context.Context, chain *bundledChain) error {
	anchors, err := ledger.OpenAnchors(ctx, b.settings.Anchors)
	if err != nil {
		return err
	}
	b.report.step(StepAnchors)
	for note, err := range ledger.Notes(ctx, anchors, chain.Chain) {
		if err != nil {
			return err
		}
		if !chain.sameSize(note) {
			continue
		}
		anchor, failure := checkNote(note, chain.Chain, b.registry)
		if failure == nil && anchor.Root != chain.Root {
			failure = new(Failure{ChainID: chain.Chain}.with(StepAnchors, CodeAnchorMismatch, "an anchor shows other records than the bundle's checkpoint"))
		}
		if failure != nil {
			b.report.fail(*failure)
		}
		return nil
	}
	b.report.skip(StepAnchors, fmt.Sprintf("%s has no anchor of chain %s at %d records", anchors, chain.Chain, chain.Size))
	return nil
}
