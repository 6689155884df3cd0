package signer

import (
	"io/fs"
	"os"
)

// Watched is a file that is read again whenever it has changed: written in
// place, replaced, or swapped behind a symbolic link, as Kubernetes does it.
// Looking costs one stat, so a signer looks before every batch.
type Watched[T any] struct {
	Path string
	Load func(path string) (T, error)

	seen  fs.FileInfo
	value T
}

// Get returns what the file holds now.
func (w *Watched[T]) Get() (T, error) {
	// Stat comes first, so a change during load is seen next time.
	info, statErr := os.Stat(w.Path)
	if statErr == nil && w.seen != nil && os.SameFile(info, w.seen) && info.ModTime().Equal(w.seen.ModTime()) && info.Size() == w.seen.Size() {
		return w.value, nil
	}
	value, err := w.Load(w.Path)
	if w.seen, w.value = info, value; err != nil {
		w.seen = nil
	}
	return value, err
}
