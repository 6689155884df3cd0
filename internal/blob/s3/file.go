package s3

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/spanseal/spanseal/internal/blob"
)

// File is one object, named by a URL, that may be too large for memory.
type File struct {
	folder *Bucket
	name   string
}

// OpenFile reads a URL as ParseURL does. It sends no request to the bucket.
func OpenFile(ctx context.Context, url string) (File, error) {
	location, err := ParseURL(url)
	if err != nil {
		return File{}, err
	}
	cut := strings.LastIndexByte(location.Prefix, '/') + 1
	f := File{name: location.Prefix[cut:]}
	location.Prefix = location.Prefix[:cut]
	f.folder, err = Open(ctx, location, blob.LockModeNone)
	return f, err
}

// IsFolder reports whether the URL is known to name a folder and not a file.
func (f File) IsFolder(ctx context.Context) bool {
	if f.name == "" {
		return true
	}
	for _, err := range f.folder.Entries(ctx, f.name, "", 2) {
		return err == nil
	}
	return false
}

func (f File) checkName() error {
	if f.name == "" {
		return fmt.Errorf("%s names a folder, where a file is needed", f.folder)
	}
	return nil
}

// Download copies the object to w, or fails with fs.ErrNotExist.
func (f File) Download(ctx context.Context, w io.Writer) error {
	if err := f.checkName(); err != nil {
		return err
	}
	out, err := f.folder.client.GetObject(ctx, &s3.GetObjectInput{Bucket: f.folder.name(), Key: f.folder.key(f.name)})
	if err == nil {
		defer out.Body.Close()
		_, err = io.Copy(w, out.Body)
	}
	return f.folder.failed("read", f.name, err)
}

// Upload makes the object from all of r, or fails with fs.ErrExist.
func (f File) Upload(ctx context.Context, r io.ReadSeeker) error {
	if err := f.checkName(); err != nil {
		return err
	}
	return f.folder.put(ctx, f.name, r, &s3.PutObjectInput{IfNoneMatch: new("*")})
}
