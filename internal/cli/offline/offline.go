// Package offline is what verify.html does: it verifies a bundle that is held in
// memory, as in a browser. cmd/verify-html makes that page.
package offline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// Account verifies a bundle, and returns a page with the verdict and an account made
// from the records. Roots, for timestamps, may be empty. Errors are for people.
func Account(ctx context.Context, zip, registry, roots []byte, now time.Time) (string, error) {
	var settings verify.Settings
	var err error
	if settings.Registry, err = keys.ParseRegistry(registry); err != nil {
		return "", fmt.Errorf("the key registry cannot be read: %w", err)
	}
	if len(roots) > 0 {
		if settings.TimestampRoots, err = timestamp.ParseRoots(roots); err != nil {
			return "", fmt.Errorf("the timestamp authority's file %w", err)
		}
	}
	verdict, err := verify.Bundle(ctx, bytes.NewReader(zip), int64(len(zip)), settings)
	if err != nil {
		return "", err
	}
	page, err := account(ctx, zip, report.Settings{Verdict: verdict, Registry: settings.Registry, Now: now})
	if err != nil && len(verdict.Failures) > 0 { // It is too damaged for an account.
		return "", errors.New("the bundle failed verification. " + verdict.Failures[0].Code.Meaning() + " " + strings.Join(verdict.Advice(), " "))
	}
	return page, err
}

func account(ctx context.Context, zip []byte, settings report.Settings) (string, error) {
	archive, err := bundle.Open(bytes.NewReader(zip), int64(len(zip)))
	if err != nil {
		return "", err
	}
	if settings.Bundle, err = archive.Manifest(); err != nil {
		return "", err
	}
	if settings.Reader, err = query.Open(ctx, archive.Ledger()); err != nil {
		return "", err
	}
	settings.Artifacts = settings.Bundle.Artifacts()
	var page strings.Builder
	err = report.Write(ctx, &page, settings)
	return page.String(), err
}
