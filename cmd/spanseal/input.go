package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
)

// openFile opens a file, or a private copy of an object in a bucket.
func openFile(ctx context.Context, location string) (*os.File, error) {
	if !s3.IsURL(location) {
		return os.Open(location)
	}
	object, err := s3.OpenFile(ctx, location)
	if err != nil {
		return nil, err
	}
	file, err := scratchFile()
	if err != nil {
		return nil, err
	}
	if err = object.Download(ctx, file); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// scratchFile returns a file without a name, so that no crash leaves it behind.
func scratchFile() (*os.File, error) {
	// Windows can remove an open file only if it was opened through a Root.
	temp, err := os.OpenRoot(os.TempDir())
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	name := "spanseal-" + rand.Text()
	file, err := temp.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("make a file in %s: %w", temp.Name(), err)
	}
	return file, temp.Remove(name)
}

// openUnlessLedger is openFile for an argument that may also be a ledger. It
// returns no file and no error for a folder, and where there is nothing.
func openUnlessLedger(ctx context.Context, location string) (file *os.File, size int64, err error) {
	if s3.IsURL(location) {
		if object, err := s3.OpenFile(ctx, location); err != nil || object.IsFolder(ctx) {
			return nil, 0, err
		}
	} else if info, err := os.Stat(location); err != nil || info.IsDir() {
		return nil, 0, nil //nolint:nilerr // opening it as a ledger gives the better message
	}
	if file, err = openFile(ctx, location); errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// loadRegistry reads a registry from a file or from a bucket.
func loadRegistry(ctx context.Context, location string) (*keys.Registry, error) {
	if !s3.IsURL(location) {
		return keys.LoadRegistry(location)
	}
	file, err := openFile(ctx, location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const limit = 64 << 20
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return nil, err
	}
	return keys.ParseRegistry(data)
}

// openLedger opens the ledger that an argument names.
func openLedger(ctx context.Context, location string) (*ledger.Ledger, error) {
	l, err := ledger.Open(ctx, location)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ledger.ErrEmpty) {
		return nil, withHint(err, "name the directory that the audit_ledger exporter writes to")
	}
	return l, err
}
