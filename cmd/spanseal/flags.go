package main

import (
	"context"
	"crypto/x509"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
)

// need says whether a command can do without a flag.
type need bool

const (
	required need = true
	optional need = false
)

func addFlag(cmd *cobra.Command, value *string, name, usage string, need need) {
	if need == required {
		usage += " (required)"
		defer cmd.MarkFlagRequired(name) //nolint:errcheck // fails only for a flag that does not exist
	}
	cmd.Flags().StringVar(value, name, "", usage)
}

// keysFlag is --keys.
type keysFlag struct{ path string }

func (f *keysFlag) add(cmd *cobra.Command, need need) {
	addFlag(cmd, &f.path, "keys", "`REGISTRY` of trusted public keys", need)
}

func (f *keysFlag) load(ctx context.Context) (*keys.Registry, error) {
	registry, err := loadRegistry(ctx, f.path)
	if err != nil {
		return nil, withHint(err, "--keys takes the registry.json that 'spanseal init' wrote")
	}
	return registry, nil
}

// anchorsFlag is --anchors.
type anchorsFlag struct{ location string }

func (f *anchorsFlag) add(cmd *cobra.Command, need need) {
	addFlag(cmd, &f.location, "anchors", "`DIR` with the ledger's anchors", need)
}

// open returns the anchors, which must exist, or nil if the flag was not given.
func (f *anchorsFlag) open(ctx context.Context) (blob.Store, error) {
	if f.location == "" {
		return nil, nil
	}
	anchors, err := ledger.OpenAnchors(ctx, f.location)
	if err != nil {
		return nil, withHint(err, "--anchors takes the directory that the exporter's anchors setting names")
	}
	return anchors, nil
}

// rootsFlag is --timestamp-roots.
type rootsFlag struct{ path string }

func (f *rootsFlag) add(cmd *cobra.Command) {
	addFlag(cmd, &f.path, "timestamp-roots", "`FILE` with the root certificates of trusted timestamp authorities", optional)
}

// load returns nil if the flag was not given.
func (f *rootsFlag) load() (*x509.CertPool, error) {
	if f.path == "" {
		return nil, nil
	}
	return timestamp.LoadRoots(f.path)
}
