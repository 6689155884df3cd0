package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spanseal/spanseal/internal/blob/s3"
)

// writeOutput makes a file that only its owner can read, whole or not at all.
// It replaces only a file that the test accepts.
func writeOutput(ctx context.Context, name string, replaceable func(name string) bool, write func(io.Writer) error) error {
	if s3.IsURL(name) {
		return uploadOutput(ctx, name, write)
	}
	if info, err := os.Lstat(name); err == nil && (!info.Mode().IsRegular() || !replaceable(name)) {
		return withHint(fmt.Errorf("%s exists", name), "name another file with -o, or remove this one")
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".spanseal-*.tmp")
	if err != nil {
		return fmt.Errorf("write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// uploadOutput is writeOutput for a bucket, where it replaces nothing.
func uploadOutput(ctx context.Context, url string, write func(io.Writer) error) error {
	object, err := s3.OpenFile(ctx, url)
	if err != nil {
		return err
	}
	file, err := scratchFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	if err = object.Upload(ctx, file); errors.Is(err, fs.ErrExist) {
		return withHint(err, "name another file with -o")
	}
	return err
}

// scratchFor returns the directory for what is made on the way to an output.
func scratchFor(output string) string {
	if s3.IsURL(output) {
		return os.TempDir()
	}
	return filepath.Dir(output)
}
