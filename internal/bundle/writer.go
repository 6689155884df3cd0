package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/flate"

	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/record"
)

// ErrTooLarge means that a bundle would exceed a limit of the format.
var ErrTooLarge = errors.New("the bundle is too large")

// Writer writes a bundle: files and records in any mix, then Seal.
type Writer struct {
	// Authority, if set, timestamps the manifest's signature.
	Authority *timestamp.Authority

	zip   *zip.Writer
	now   time.Time
	files []File

	// part is the path of the file of records that is being filled, or "".
	part            string
	records, proofs []byte
}

// NewWriter starts a bundle whose files bear the given time.
func NewWriter(w io.Writer, now time.Time) *Writer {
	z := zip.NewWriter(w)
	deflate, _ := flate.NewWriter(nil, flate.DefaultCompression) // The level is valid.
	z.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		deflate.Reset(w)
		return deflate, nil
	})
	return &Writer{zip: z, now: now.UTC().Truncate(time.Millisecond)}
}

// Time returns the time that the bundle bears.
func (w *Writer) Time() time.Time { return w.now }

func (w *Writer) write(path string, content io.Reader) (int64, error) {
	header := &zip.FileHeader{Name: path, Method: zip.Deflate, Modified: w.now}
	header.SetMode(0o600)
	file, err := w.zip.CreateHeader(header)
	if err != nil {
		return 0, err
	}
	return io.Copy(file, content)
}

// Add writes a file for the manifest to list, and returns its digest.
func (w *Writer) Add(path string, content io.Reader) (record.Hash, error) {
	if KindOf(path) == "" {
		return record.Hash{}, fmt.Errorf("%.100q is no name for a file in a bundle", path)
	} else if len(w.files) == MaxFiles {
		return record.Hash{}, fmt.Errorf("%w: it would have more than %d files", ErrTooLarge, MaxFiles)
	}
	hash := sha256.New()
	size, err := w.write(path, io.TeeReader(content, hash))
	digest := record.Hash(hash.Sum(nil))
	w.files = append(w.files, File{Path: path, Size: size, Digest: digest.String()})
	return digest, err
}

// AddRecord adds a record's line with its proof. Records come by chain and sequence.
func (w *Writer) AddRecord(chain string, line []byte, proof Proof) error {
	if w.part != "" && (ChainOf(w.part) != chain || len(w.records) >= partBytes) {
		if err := w.endPart(); err != nil {
			return err
		}
	}
	if w.part == "" {
		w.part = fmt.Sprintf("%s%s/%020d.jsonl", recordsFolder, chain, proof.Sequence)
	}
	text, err := json.Marshal(proof)
	w.records, w.proofs = append(append(w.records, line...), '\n'), append(append(w.proofs, text...), '\n')
	return err
}

func (w *Writer) endPart() error {
	if w.part == "" {
		return nil
	}
	_, err := w.Add(w.part, bytes.NewReader(w.records))
	if err == nil {
		_, err = w.Add(ProofsOf(w.part), bytes.NewReader(w.proofs))
	}
	w.part, w.records, w.proofs = "", w.records[:0], w.proofs[:0]
	return err
}

// Pause ends the archive without a manifest, so that it can be read, and returns
// its files for Resume.
func (w *Writer) Pause() ([]File, error) {
	err := errors.Join(w.endPart(), w.zip.Close())
	return w.files, err
}

// Resume copies the files of a paused archive.
func (w *Writer) Resume(paused *Archive, files []File) error {
	for _, file := range files {
		if err := w.zip.Copy(paused.files[file.Path]); err != nil {
			return err
		}
	}
	w.files = append(w.files, files...)
	return nil
}

// Seal completes the manifest with the version, the time, the key and the
// files, signs it, and ends the archive.
func (w *Writer) Seal(ctx context.Context, m *Manifest, keyID string, sign func(text []byte) ([]byte, error)) error {
	if err := w.endPart(); err != nil {
		return err
	}
	m.Version, m.CreatedAt, m.KeyID = Version, w.now, keyID
	m.Files = slices.SortedFunc(slices.Values(w.files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	text, signature, err := m.sign(sign)
	if tooLong := interface{ TooLong() }(nil); errors.As(err, &tooLong) {
		m.Version = VersionDigest
		text, signature, err = m.sign(sign)
	}
	if err != nil {
		return fmt.Errorf("sign the manifest: %w", err)
	}
	if _, err := w.write(ManifestFile, bytes.NewReader(text)); err != nil {
		return err
	}
	if _, err := w.write(SignatureFile, bytes.NewReader(signature)); err != nil {
		return err
	}
	if w.Authority != nil {
		response, err := w.Authority.Stamp(ctx, signature)
		if err != nil {
			return err
		}
		if _, err := w.write(TimestampFile, bytes.NewReader(response)); err != nil {
			return err
		}
	}
	return w.zip.Close()
}

func (m *Manifest) sign(sign func(text []byte) ([]byte, error)) (text, signature []byte, err error) {
	if text, err = m.marshal(); err == nil {
		signature, err = sign(m.Signed(text))
	}
	return text, signature, err
}
