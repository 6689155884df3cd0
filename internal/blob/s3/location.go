package s3

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const scheme = "s3://"

// Location is a folder in a bucket. What it leaves empty comes from the AWS
// SDK's environment variables and files, as credentials always do.
type Location struct {
	Bucket, Prefix            string
	Region, Endpoint, Profile string
}

// IsURL reports whether what a user typed is meant as a place in a bucket.
func IsURL(text string) bool {
	return len(text) >= len(scheme) && strings.EqualFold(text[:len(scheme)], scheme)
}

// ParseURL reads s3://BUCKET/PREFIX?region=&endpoint=&profile=. The prefix is
// taken as it stands, as the AWS command line takes it.
func ParseURL(text string) (Location, error) {
	if !IsURL(text) {
		return Location{}, errors.New("a place in a bucket begins with " + scheme)
	}
	path, query, _ := strings.Cut(text[len(scheme):], "?")
	var l Location
	l.Bucket, l.Prefix, _ = strings.Cut(path, "/")
	// No message quotes the query, where somebody may have put a secret.
	values, err := url.ParseQuery(query)
	if err != nil {
		return l, errors.New("the part of an s3:// URL after ? must have the form region=NAME&endpoint=URL&profile=NAME")
	}
	fields := map[string]*string{"region": &l.Region, "endpoint": &l.Endpoint, "profile": &l.Profile}
	for name := range values {
		if fields[name] == nil {
			return l, fmt.Errorf("an s3:// URL can set region, endpoint and profile, but not %.20q", name)
		}
		*fields[name] = values.Get(name)
	}
	return l, l.Validate()
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,254}$`)

// Validate checks what can be checked without a request.
func (l Location) Validate() error {
	if !bucketName.MatchString(l.Bucket) {
		return errors.New("the bucket must be given by its name alone: letters, digits, dots and hyphens")
	}
	odd := func(part string) bool { return part == "" || part == "." || part == ".." }
	if prefix := strings.Trim(l.Prefix, "/"); prefix != "" && slices.ContainsFunc(strings.Split(prefix, "/"), odd) {
		return fmt.Errorf("prefix %q has an empty part, or one of dots alone", l.Prefix)
	}
	if l.Endpoint == "" {
		return nil
	}
	if u, err := url.Parse(l.Endpoint); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return errors.New("the endpoint must have the form https://HOST[:PORT], without credentials")
	}
	return nil
}

// root is what every key under the location begins with.
func (l Location) root() string {
	return strings.TrimLeft(strings.Trim(l.Prefix, "/")+"/", "/")
}

// String returns the URL, without its settings.
func (l Location) String() string { return strings.TrimSuffix(scheme+l.Bucket+"/"+l.root(), "/") }

// Contains reports whether other is l or lies under it.
func (l Location) Contains(other Location) bool {
	return l.server() == other.server() && l.Bucket == other.Bucket && strings.HasPrefix(other.root(), l.root())
}
