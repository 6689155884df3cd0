// Package s3 is the blob.Bucket under a prefix of an S3 bucket. Importing it makes
// s3:// locations work.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/spanseal/spanseal/internal/blob"
)

const (
	// answerTimeout frees a writer from a server that takes a request and hangs.
	answerTimeout  = 20 * time.Second
	requestTimeout = 5 * time.Minute
	connections    = 128

	conditionFailed = "PreconditionFailed"
)

func init() {
	blob.Register("s3", func(ctx context.Context, url string) (blob.Bucket, error) {
		location, err := ParseURL(url)
		if err != nil {
			return nil, err
		}
		return Open(ctx, location, blob.LockModeNone)
	})
}

// Bucket is a Location that is ready for use. It is safe for concurrent use.
type Bucket struct {
	location Location
	mode     blob.LockMode
	client   *s3.Client
	// locking caches whether the bucket has Object Lock.
	locking atomic.Pointer[bool]
}

// Open finds the region and the source of credentials. It sends no request to
// the bucket. New objects are locked in the given mode.
func Open(ctx context.Context, location Location, mode blob.LockMode) (*Bucket, error) {
	if err := location.Validate(); err != nil {
		return nil, err
	}
	transport := awshttp.NewBuildableClient().WithTimeout(requestTimeout).WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout, t.MaxIdleConns, t.MaxIdleConnsPerHost = answerTimeout, connections, connections
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(location.Region),
		config.WithSharedConfigProfile(location.Profile), config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if location.Endpoint != "" {
			o.BaseEndpoint = &location.Endpoint
		}
		if o.BaseEndpoint != nil {
			o.UsePathStyle, o.Region = true, cmp.Or(o.Region, "us-east-1")
		}
		// These are the codes of a 409, which says nothing of the object but "try again".
		o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConditionalRequestConflict", "OperationAborted")
		// Puts carry Content-MD5, which every server knows and Object Lock accepts.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if client.Options().Region == "" {
		return nil, fmt.Errorf("%s: no region is set; name one, or set AWS_REGION", location)
	}
	return &Bucket{location: location, mode: mode, client: client}, nil
}

// String is the location, for messages.
func (b *Bucket) String() string { return b.location.String() }

func (b *Bucket) name() *string { return &b.location.Bucket }

func (b *Bucket) key(name string) *string { return new(b.location.root() + name) }

func errorCode(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

// failed names what failed, and keeps of a server's answer what a person needs.
func (b *Bucket) failed(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		switch answer.ErrorCode() {
		case "NoSuchKey", "NoSuchVersion":
			err = fs.ErrNotExist
		case conditionFailed:
			err = fs.ErrExist
		default:
			err = fmt.Errorf("%s: %s", answer.ErrorCode(), answer.ErrorMessage())
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		// A missing file of credentials must not pass for a missing object.
		err = errors.New(err.Error())
	}
	return b.pathError(operation, name, err)
}

func (b *Bucket) pathError(operation, name string, err error) error {
	return &fs.PathError{Op: operation, Path: strings.TrimSuffix(b.String()+"/"+name, "/"), Err: err}
}

// Entries implements blob.Bucket.
func (b *Bucket) Entries(ctx context.Context, folder, after string, page int32) iter.Seq2[blob.Entry, error] {
	prefix := *b.key(strings.TrimPrefix(folder+"/", "/"))
	input := &s3.ListObjectsV2Input{Bucket: b.name(), Prefix: &prefix, Delimiter: new("/"), MaxKeys: &page}
	if after != "" {
		input.StartAfter = new(prefix + after)
	}
	return func(yield func(blob.Entry, error) bool) {
		for pages := s3.NewListObjectsV2Paginator(b.client, input); pages.HasMorePages(); {
			out, err := pages.NextPage(ctx)
			if err != nil {
				yield(blob.Entry{}, b.failed("list", folder, err))
				return
			}
			for _, object := range out.Contents {
				// Consoles make an empty object for a folder.
				name := strings.TrimPrefix(aws.ToString(object.Key), prefix)
				if name != "" && !yield(blob.Entry{Name: name, Size: aws.ToInt64(object.Size)}, nil) {
					return
				}
			}
			for _, sub := range out.CommonPrefixes {
				if !yield(blob.Entry{Name: strings.TrimPrefix(aws.ToString(sub.Prefix), prefix)}, nil) {
					return
				}
			}
		}
	}
}

// List returns the names of a folder's entries, or fs.ErrNotExist if it has none.
func (b *Bucket) List(ctx context.Context, folder string) (names []string, err error) {
	for entry, err := range b.Entries(ctx, folder, "", blob.PageSize) {
		if err != nil {
			return nil, err
		}
		names = append(names, entry.Name)
	}
	if names == nil {
		return nil, b.pathError("list", folder, fs.ErrNotExist)
	}
	return names, nil
}

// Read returns up to limit bytes of an object from offset on, or fs.ErrNotExist.
func (b *Bucket) Read(ctx context.Context, name string, offset, limit int64) ([]byte, error) {
	if limit <= 0 {
		return nil, nil
	}
	input := &s3.GetObjectInput{Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+limit-1))}
	data, _, err := b.get(ctx, name, input, limit)
	if errorCode(err) == "InvalidRange" {
		return nil, nil
	}
	return data, b.failed("read", name, err)
}

func (b *Bucket) get(ctx context.Context, name string, input *s3.GetObjectInput, limit int64) (data []byte, etag *string, err error) {
	input.Bucket, input.Key = b.name(), b.key(name)
	out, err := b.client.GetObject(ctx, input)
	if err != nil {
		return nil, nil, err
	}
	defer out.Body.Close()
	data, err = io.ReadAll(io.LimitReader(out.Body, limit))
	return data, out.ETag, err
}

// Create makes an object, or fails with fs.ErrExist.
func (b *Bucket) Create(ctx context.Context, name string, data []byte) error {
	return b.CreateLocked(ctx, name, data, blob.Lock{})
}
