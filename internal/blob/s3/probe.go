package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// The probe's object stays, as a writer may have no right to delete.
const (
	probeName = ".probe"
	probeText = "Spanseal tests the server with this object. It is no evidence.\n"
)

// Probe tries what the package needs of a server, for one that ignores a
// condition would let writers overwrite each other unseen. With edits, it tries
// what Edit needs too.
func (b *Bucket) Probe(ctx context.Context, edits bool) error {
	needs := func(feature string, err error) error {
		return fmt.Errorf("%s failed the test of %s, which the server must support and the credentials allow: %w", b, feature, err)
	}
	refused := func(err error) error {
		if err == nil {
			return errors.New("the server ignored the condition, and overwrote an object")
		} else if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	}

	err := b.Create(ctx, probeName, []byte(probeText))
	if err == nil {
		err = b.Create(ctx, probeName, []byte(probeText))
	}
	if err := refused(err); err != nil {
		return needs("puts with If-None-Match", err)
	}
	history, err := b.History(ctx, probeName)
	if err == nil && len(history) == 0 {
		err = errors.New("the list lacks an object that was just written")
	}
	if err != nil {
		return needs("ListObjectVersions", err)
	}
	// With SSE-KMS, a role may be able to write what it cannot read.
	if _, err := b.Read(ctx, probeName, 0, 1); err != nil {
		return needs("GetObject", err)
	} else if !edits {
		return nil
	}
	err = refused(b.put(ctx, probeName, strings.NewReader(probeText), ifMatch(new(strings.Repeat("0", 32)))))
	if err == nil {
		// The text is replaced once, so that no later start adds a version.
		err = b.swap(ctx, probeName, 2*int64(len(probeText)), func([]byte) ([]byte, error) { return []byte(probeText + "If-Match works.\n"), nil })
	}
	if err != nil {
		return needs("puts with If-Match", err)
	}
	return nil
}
