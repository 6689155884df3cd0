package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
)

// ErrMalformed means that an archive cannot be read, or could be read in two ways.
var ErrMalformed = errors.New("malformed bundle")

// The signatures of a zip archive's parts.
const (
	localHeader    = "PK\x03\x04"
	dataDescriptor = "PK\x07\x08"
	directoryEntry = "PK\x01\x02"
)

// maxDirectoryBytes is room for MaxFiles entries with the longest names.
const maxDirectoryBytes = MaxFiles * 400

// IsArchive reports whether a file begins as a bundle does.
func IsArchive(file io.ReaderAt) bool {
	start := make([]byte, len(localHeader))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == localHeader
}

// Archive reads the files of a bundle, which may be hostile. It unpacks nothing
// to a disk. It is safe for concurrent use.
type Archive struct {
	files map[string]*zip.File
}

// Open reads an archive's directory.
func Open(file io.ReaderAt, size int64) (*Archive, error) {
	limited := &budgetReader{file, maxDirectoryBytes}
	r, err := zip.NewReader(limited, size)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	limited.left = unlimited
	a := &Archive{files: map[string]*zip.File{}}
	for _, f := range r.File {
		name, folder := strings.CutSuffix(f.Name, "/")
		switch {
		case !fs.ValidPath(name) || strings.ContainsAny(name, `\:`):
			return nil, fmt.Errorf("%w: the name %.100q could lead out of the bundle", ErrMalformed, f.Name)
		case a.files[f.Name] != nil:
			return nil, fmt.Errorf("%w: %.100q is in it twice", ErrMalformed, f.Name)
		case folder && f.Mode().Type() == fs.ModeDir && f.UncompressedSize64 == 0: // as zip programs add them
		case !f.Mode().IsRegular():
			return nil, fmt.Errorf("%w: %.100q is not a plain file", ErrMalformed, f.Name)
		default:
			a.files[f.Name] = f
		}
	}
	if err := checkLayout(file, size, r.File); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return a, nil
}

// budgetReader keeps a huge directory from being loaded.
type budgetReader struct {
	io.ReaderAt
	left int
}

const unlimited = math.MaxInt

func (r *budgetReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left != unlimited {
		if r.left -= len(p); r.left < 0 {
			return 0, fmt.Errorf("it has more than %d files", MaxFiles)
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// checkLayout makes sure that the listed files lie back to back, under the names
// that the directory gives them. So none shares its bytes with others, as in a
// zip bomb, and a program that unpacks from the front meets no unlisted one.
func checkLayout(file io.ReaderAt, size int64, files []*zip.File) error {
	starts := map[*zip.File]int64{}
	for _, f := range files {
		start, err := f.DataOffset()
		if err != nil || f.CompressedSize64 > uint64(size) {
			return fmt.Errorf("%.100q is not where the directory says", f.Name)
		}
		starts[f] = start
	}
	has := func(offset int64, want string) bool {
		got := make([]byte, len(want))
		_, err := file.ReadAt(got, offset)
		return err == nil && string(got) == want
	}
	const fixed, nameLengthAt, streamed = 30, 26, 1 << 3
	var at int64
	for _, f := range slices.SortedFunc(maps.Keys(starts), func(a, b *zip.File) int { return cmp.Compare(starts[a], starts[b]) }) {
		lengths := binary.LittleEndian.AppendUint16(nil, uint16(len(f.Name)))
		extra := starts[f] - at - fixed - int64(len(f.Name))
		if extra < 0 || extra > math.MaxUint16 || !has(at, localHeader) ||
			!has(at+nameLengthAt, string(binary.LittleEndian.AppendUint16(lengths, uint16(extra)))+f.Name) {
			return fmt.Errorf("%.100q overlaps another file, has two names, or follows unlisted data", f.Name)
		}
		at = starts[f] + int64(f.CompressedSize64)
		if f.Flags&streamed != 0 && has(at, dataDescriptor) {
			if at += 16; !has(at, localHeader) && !has(at, directoryEntry) {
				at += 8 // Its sizes have 64 bits.
			}
		}
	}
	if !has(at, directoryEntry) {
		return errors.New("unlisted data follows the last file")
	}
	return nil
}

// Paths returns the sorted names of the files.
func (a *Archive) Paths() []string { return slices.Sorted(maps.Keys(a.files)) }

// Has reports whether there is a file of this name.
func (a *Archive) Has(path string) bool { return a.files[path] != nil }

// Open opens a file. It fails with fs.ErrNotExist, or with ErrMalformed if the
// file is larger than limit. Reading fails once it is longer than its entry says.
func (a *Archive) Open(path string, limit int64) (io.ReadCloser, error) {
	f := a.files[path]
	if f == nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	} else if f.UncompressedSize64 > uint64(max(limit, 0)) {
		return nil, fmt.Errorf("%w: %.100s has %d bytes, and should have at most %d", ErrMalformed, path, f.UncompressedSize64, limit)
	}
	r, err := f.Open()
	if err != nil {
		return nil, fmt.Errorf("%w: %.100s: %w", ErrMalformed, path, err)
	}
	return r, nil
}

// Copy writes a file to w, which must not fail. Its errors are those of Open.
func (a *Archive) Copy(w io.Writer, path string, limit int64) error {
	r, err := a.Open(path, limit)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := io.Copy(w, r); err != nil {
		return fmt.Errorf("%w: %.100s: %w", ErrMalformed, path, err)
	}
	return nil
}

// Read returns a whole file, with the errors of Open.
func (a *Archive) Read(path string, limit int64) ([]byte, error) {
	var buf bytes.Buffer
	if f := a.files[path]; f != nil {
		buf.Grow(int(min(f.UncompressedSize64, uint64(max(limit, 0)))) + bytes.MinRead)
	}
	if err := a.Copy(&buf, path, limit); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}

// Manifest returns the manifest, without checking its signature.
func (a *Archive) Manifest() (*Manifest, error) {
	text, err := a.Read(ManifestFile, MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	m, err := ParseManifest(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ManifestFile, err)
	}
	return m, nil
}
