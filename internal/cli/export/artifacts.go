package export

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/record"
)

// maxOmissions is about as many as a manifest has room for.
const maxOmissions = 50_000

// artifacts matches the files on offer with the digests in records. A record's
// ref is text from a span, so it is never opened as a path.
type artifacts struct {
	// offers holds the files by digest, and names their digests by base name.
	offers map[string]*offer
	names  map[string]string
	// attached holds the paths in the bundle by digest.
	attached map[string]string
	omitted  map[bundle.Omission]bool
}

// offer is a file that may be attached.
type offer struct {
	path   string
	digest record.Hash
	open   func() (io.ReadCloser, error)
	// named says that the user named this very file, and so expects it attached.
	named bool
}

func findArtifacts(ctx context.Context, roots []string, from *bundle.Archive) (*artifacts, error) {
	a := &artifacts{offers: map[string]*offer{}, names: map[string]string{}, attached: map[string]string{}, omitted: map[bundle.Omission]bool{}}
	if from != nil {
		m, err := from.Manifest()
		if err != nil {
			return nil, err
		}
		for _, file := range m.Files {
			if digest, err := record.ParseHash(file.Digest); err == nil && bundle.KindOf(file.Path) == bundle.KindArtifact {
				open := func() (io.ReadCloser, error) { return from.Open(file.Path, file.Size) }
				a.offers[file.Digest] = &offer{path: file.Path, digest: digest, open: open}
			}
		}
	}
	for _, root := range roots {
		if err := a.look(ctx, root); err != nil {
			return nil, fmt.Errorf("read artifacts: %w", err)
		}
	}
	return a, nil
}

// look offers a file, or the plain files below a folder.
func (a *artifacts) look(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	} else if !info.IsDir() {
		return a.offer(root, true)
	}
	return filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || !entry.Type().IsRegular() {
			return err
		}
		return a.offer(name, false)
	})
}

func (a *artifacts) offer(name string, named bool) error {
	o := &offer{path: name, named: named, open: func() (io.ReadCloser, error) { return os.Open(name) }}
	file, err := o.open()
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	o.digest = record.Hash(hash.Sum(nil))
	if digest := o.digest.String(); a.offers[digest] == nil || named {
		a.offers[digest], a.names[filepath.Base(name)] = o, digest
	}
	return nil
}

// want notes which files an event names.
func (a *artifacts) want(e *record.Event) error {
	for _, digest := range bundle.Attachable(e) {
		if o := a.offers[digest]; o != nil && a.attached[digest] == "" {
			a.attached[digest] = bundle.ArtifactPath(o.digest, filepath.Ext(o.path))
		}
	}
	for _, artifact := range e.Evidence.Artifacts {
		omission := bundle.Omission{Kind: bundle.KindArtifact, Ref: artifact.Ref, Digest: artifact.Digest}
		switch {
		case a.attached[artifact.Digest] != "":
			continue
		case artifact.Digest == "":
			omission.Reason = "the record has no digest to check a file against"
		case a.names[path.Base(artifact.Ref)] != "":
			omission.Reason = "a file of this name was supplied, and has another digest"
		default:
			omission.Reason = "no file with this digest was supplied"
		}
		if a.omitted[omission] = true; len(a.omitted) > maxOmissions {
			return fmt.Errorf("%w: it would declare more than %d omissions", bundle.ErrTooLarge, maxOmissions)
		}
	}
	return nil
}

// attach writes the wanted files.
func (a *artifacts) attach(out *bundle.Writer) error {
	for _, digest := range slices.Sorted(maps.Keys(a.offers)) {
		o, name := a.offers[digest], a.attached[digest]
		if name == "" && o.named {
			return fmt.Errorf("artifact %s has the digest %s, which no chosen record names; it was changed, or belongs to another action", o.path, digest)
		} else if name == "" {
			continue
		}
		file, err := o.open()
		if err != nil {
			return err
		}
		written, err := out.Add(name, file)
		if err := cmp.Or(err, file.Close()); err != nil {
			return err
		} else if written != o.digest {
			return fmt.Errorf("artifact %s no longer has the digest %s", o.path, digest)
		}
	}
	return nil
}
