package bucket

import (
	"net"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Server names the server that holds the bucket, however its endpoint was set
// or spelled. It is empty for AWS, whose regions share one set of bucket names.
// It resolves no name, so two aliases of one host pass for two servers.
func (b *Bucket) Server() string {
	endpoint, err := url.Parse(aws.ToString(b.client.Options().BaseEndpoint))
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
