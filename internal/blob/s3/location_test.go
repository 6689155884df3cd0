package s3

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"s3://audit":               "s3://audit",
		"s3://audit/":              "s3://audit",
		"S3://audit/eu/ledger/":    "s3://audit/eu/ledger",
		"s3://audit/50% #1":        "s3://audit/50% #1",
		"s3://audit/a?region=test": "s3://audit/a",
	} {
		l, err := ParseURL(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, l.String())
	}
	l, err := ParseURL("s3://audit/a?region=r&endpoint=http://127.0.0.1:9&profile=p")
	require.NoError(t, err)
	assert.Equal(t, Location{Bucket: "audit", Prefix: "a", Region: "r", Endpoint: "http://127.0.0.1:9", Profile: "p"}, l)
}

func TestBadURLsNameTheCauseAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"s3://":                                       "name alone",
		"s3://key:hunter2@audit/a":                    "name alone",
		"s3://audit/a/../b":                           "empty part",
		"s3://audit/a//b":                             "empty part",
		"s3://audit?key=hunter2":                      `but not "key"`,
		"s3://audit?%zz=hunter2":                      "after ?",
		"s3://audit?endpoint=minio.test:9000":         "https://HOST",
		"s3://audit?endpoint=http://u:hunter2@a.test": "without credentials",
	} {
		_, err := ParseURL(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestContains(t *testing.T) {
	at := func(prefix string) Location { return Location{Bucket: "audit", Prefix: prefix} }
	assert.True(t, at("").Contains(at("anchors")))
	assert.True(t, at("a/").Contains(at("/a/b")))
	assert.False(t, at("a").Contains(at("ab")))
	assert.False(t, at("").Contains(Location{Bucket: "other"}))
}

func TestContainsGoesByTheServer(t *testing.T) {
	at := func(endpoint string) Location { return Location{Bucket: "audit", Endpoint: endpoint} }
	for one, other := range map[string]string{
		"https://minio:9000": "https://minio:9000/",
		"https://minio":      "https://MINIO.:443",
		"http://localhost:9": "http://127.0.0.1:9",
		"":                   "https://s3.eu-central-1.amazonaws.com",
	} {
		assert.True(t, at(one).Contains(at(other)), other)
		assert.False(t, at(one).Contains(at("https://minio:9001")), one)
	}
}
