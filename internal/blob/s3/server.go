package s3

import (
	"net"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/spanseal/spanseal/internal/blob"
)

// Location is where the bucket is, with an endpoint that the SDK's environment
// variables or files gave.
func (b *Bucket) Location() Location {
	l := b.location
	l.Endpoint = aws.ToString(b.client.Options().BaseEndpoint)
	return l
}

// server names the server that holds the bucket, however its endpoint was set
// or spelled. It is empty for AWS, whose regions share one set of bucket names.
// It resolves no name, so two aliases of one host pass for two servers.
func (l Location) server() string {
	endpoint, err := url.Parse(l.Endpoint)
	if err != nil {
		return ""
	}
	host, port := strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), "."), endpoint.Port()
	if host == "" || strings.HasSuffix(host, ".amazonaws.com") {
		return ""
	} else if net.ParseIP(host).IsLoopback() {
		host = "localhost"
	}
	if port == "80" || port == "443" {
		port = ""
	}
	return net.JoinHostPort(host, port) + strings.TrimRight(endpoint.Path, "/")
}

// Is implements blob.Bucket.
func (b *Bucket) Is(other blob.Reader) bool {
	o, ok := other.(*Bucket)
	return ok && b.Location().Contains(o.Location()) && o.Location().Contains(b.Location())
}
