// Package bundle reads and writes the files of an evidence bundle: a zip
// archive of records, their proofs and artifacts, under a signed manifest.
// docs/reference/bundles.md describes the format. Package verify judges the content.
//
// A bundle of a released version is readable by every later release.
package bundle

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// The versions differ only in what is signed; see [Manifest.Signed].
const (
	Version = "spanseal-bundle/1"
	// VersionDigest is for a manifest that is too long for its key service to sign.
	VersionDigest = "spanseal-bundle/2"
)

// The files with a fixed name. The manifest cannot list the first three.
const (
	ManifestFile = "manifest.json"
	// SignatureFile holds the 64 bytes of an Ed25519 signature of ManifestFile.
	SignatureFile = "manifest.sig"
	// TimestampFile, if present, holds an RFC 3161 response over SignatureFile,
	// which shows when the manifest was signed and not only when it was written.
	TimestampFile = "manifest.tsr"
	SchemaFile    = "schema.json"
	AccountFile   = "account.html"
)

// The format's limits.
const (
	MaxFiles         = 20_000
	MaxManifestBytes = 16 << 20
	MaxNoteBytes     = 64 << 10
	// MaxPartBytes is the most that a file of records or of proofs holds.
	MaxPartBytes = partBytes + ledger.MaxRecordBytes
	// partBytes is the size at which the next file of records begins.
	partBytes = 4 << 20
)

// ErrUnsupportedVersion means that a manifest is of another release's format.
var ErrUnsupportedVersion = errors.New("unsupported bundle version")

// Manifest says what a bundle holds, why, and what it leaves out.
type Manifest struct {
	Version   string    `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	KeyID     string    `json:"key_id"`
	// Query holds the values of each filter that chose the records.
	Query    map[string][]string `json:"query"`
	Records  int64               `json:"records"`
	Files    []File              `json:"files"`
	Omitted  []Omission          `json:"omitted"`
	Redacted []Redaction         `json:"redacted"`
}

// File is one listed file.
type File struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

// Omission is something that the records name and the bundle does not hold.
type Omission struct {
	// Kind is KindRecords, with an event id as Ref, or KindArtifact.
	Kind   Kind   `json:"kind"`
	Ref    string `json:"ref,omitempty"`
	Digest string `json:"digest,omitempty"`
	Reason string `json:"reason"`
}

// Name is what people know the omitted thing by.
func (o Omission) Name() string { return cmp.Or(o.Ref, o.Digest) }

// Redaction counts the records in which a field was stripped before signing.
type Redaction struct {
	Path    string                 `json:"path"`
	Method  record.RedactionMethod `json:"method"`
	Records int64                  `json:"records"`
}

// Proof is one line of a file of proofs. It places the record on the same line
// of the matching file of records in the tree of its chain's checkpoint.
type Proof struct {
	Sequence int64            `json:"sequence"`
	Hashes   tlog.RecordProof `json:"hashes"`
}

// Kind is the job of a listed file.
type Kind string

// The kinds.
const (
	KindRecords    Kind = "records"
	KindProofs     Kind = "proofs"
	KindCheckpoint Kind = "checkpoint"
	KindArtifact   Kind = "artifact"
	KindSchema     Kind = "schema"
	KindAccount    Kind = "account"
)

const (
	maxPathBytes  = 255
	recordsFolder = "records/"
	chainPattern  = `[a-z0-9][a-z0-9_-]*`
	partPattern   = chainPattern + `/[0-9]{20}\.jsonl`
	suffixPattern = `\.[a-z0-9]{1,8}`
)

// Every name is lower-case ASCII, so no file system takes two for one.
var (
	pathPatterns = map[Kind]*regexp.Regexp{
		KindRecords:    regexp.MustCompile(`^records/` + partPattern + `$`),
		KindProofs:     regexp.MustCompile(`^proofs/` + partPattern + `$`),
		KindCheckpoint: regexp.MustCompile(`^checkpoints/` + chainPattern + `\.(note|json)$`),
		KindArtifact:   regexp.MustCompile(`^artifacts/[0-9a-f]{64}(` + suffixPattern + `)?$`),
		KindSchema:     regexp.MustCompile(`^schema\.json$`),
		KindAccount:    regexp.MustCompile(`^account\.html$`),
	}
	plainSuffix = regexp.MustCompile(`^` + suffixPattern + `$`)
)

// KindOf returns the kind of file that may have this path, or "".
func KindOf(path string) Kind {
	for kind, pattern := range pathPatterns {
		if len(path) <= maxPathBytes && pattern.MatchString(path) {
			return kind
		}
	}
	return ""
}

// ChainOf returns the chain of a file of records.
func ChainOf(records string) string { return strings.Split(records, "/")[1] }

// ProofsOf returns the path of the proofs for a file of records.
func ProofsOf(records string) string { return "proofs/" + strings.TrimPrefix(records, recordsFolder) }

// CheckpointOf returns the path of a chain's checkpoint.
func CheckpointOf(chain string) string { return "checkpoints/" + chain + ".note" }

// ArtifactPath returns where an artifact goes. It keeps a plain suffix such as
// ".pdf", so that the file opens, and nothing else of its name.
func ArtifactPath(digest record.Hash, suffix string) string {
	if suffix = strings.ToLower(suffix); !plainSuffix.MatchString(suffix) {
		suffix = ""
	}
	return fmt.Sprintf("artifacts/%x%s", digest[:], suffix)
}

// Attachable returns the digests in an event for which a file can be attached.
func Attachable(e *record.Event) []string {
	digests := []string{e.Policy.PolicyDigest, e.Approval.PresentedEvidenceDigest}
	for i := range e.OtherApprovals {
		digests = append(digests, e.OtherApprovals[i].PresentedEvidenceDigest)
	}
	for _, artifact := range e.Evidence.Artifacts {
		digests = append(digests, artifact.Digest)
	}
	return digests
}

// Signed returns what the manifest's signature is over, given its text. By its
// length and its start, that can pass neither for a record's hash nor for a checkpoint.
func (m *Manifest) Signed(text []byte) []byte {
	if m.Version == VersionDigest {
		return fmt.Appendf(nil, "spanseal manifest v2\nsha256 %x\n", sha256.Sum256(text))
	}
	return text
}

// ParseManifest reads a manifest strictly. It does not check the signature.
func ParseManifest(text []byte) (*Manifest, error) {
	var head struct {
		Version string `json:"version"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, err
	} else if head.Version != Version && head.Version != VersionDigest {
		return nil, fmt.Errorf("%w %.40q: this release reads %s and %s", ErrUnsupportedVersion, head.Version, Version, VersionDigest)
	}
	// Decoding would turn millions of "{}" into far more memory than their text.
	if objects := bytes.Count(text, []byte("{")); objects > MaxManifestBytes/64 {
		return nil, fmt.Errorf("it has %d entries, which is too many", objects)
	}
	var m Manifest
	if err := json.Unmarshal(text, &m, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, file := range m.Files {
		if KindOf(file.Path) == "" || listed[file.Path] {
			return nil, fmt.Errorf("it lists %.100q, which is no name in a bundle or is there twice", file.Path)
		}
		listed[file.Path] = true
	}
	if m.Records < 1 || !listed[SchemaFile] || !listed[AccountFile] {
		return nil, errors.New("it lists no record, no schema or no account")
	}
	return &m, nil
}

// Artifacts returns the paths of the attached files.
func (m *Manifest) Artifacts() []string {
	var paths []string
	for _, file := range m.Files {
		if KindOf(file.Path) == KindArtifact {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func (m *Manifest) marshal() ([]byte, error) {
	text, err := json.Marshal(m, json.Deterministic(true), jsontext.WithIndent("  "))
	if err == nil && len(text) >= MaxManifestBytes {
		err = fmt.Errorf("%w: its manifest would exceed %d MiB", ErrTooLarge, MaxManifestBytes>>20)
	}
	return append(text, '\n'), err
}
