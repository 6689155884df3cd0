package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// putID names the metadata by which a put knows its own object.
const putID = "spanseal-put"

// put stores all of body, with the checksum that Object Lock requires. It fails
// with fs.ErrExist only if another put keeps its condition from holding.
func (b *Bucket) put(ctx context.Context, name string, body io.ReadSeeker, input *s3.PutObjectInput) error {
	sum := md5.New()
	_, err := body.Seek(0, io.SeekStart)
	if err == nil {
		_, err = io.Copy(sum, body)
	}
	if err == nil {
		_, err = body.Seek(0, io.SeekStart)
	}
	if err != nil {
		return b.failed("write", name, err)
	}
	id := rand.Text()
	input.Bucket, input.Key, input.Body, input.Metadata = b.name(), b.key(name), body, map[string]string{putID: id}
	input.ContentMD5 = new(base64.StdEncoding.EncodeToString(sum.Sum(nil)))
	if _, err = b.client.PutObject(ctx, input); errorCode(err) != conditionFailed {
		return b.failed("write", name, err)
	}
	// If an answer is lost, the SDK or a proxy sends the put again, and it then
	// meets its own object.
	switch found, failure := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name(), Key: b.key(name)}); {
	case failure != nil:
		return b.pathError("write", name, fmt.Errorf("an object is there already, and cannot be read: %w", failure))
	case found.Metadata[putID] == id:
		return nil
	}
	return b.failed("write", name, err)
}

// ifMatch is the condition that an object still has an ETag. Ceph takes it only
// without its quotes, and AWS and MinIO take it either way.
func ifMatch(etag *string) *s3.PutObjectInput {
	return &s3.PutObjectInput{IfMatch: new(strings.Trim(aws.ToString(etag), `"`))}
}
