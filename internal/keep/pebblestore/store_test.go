package pebblestore

import (
	"testing"

	"github.com/spanseal/spanseal/internal/keep"
	"github.com/spanseal/spanseal/internal/keep/keeptest"
)

func TestConformance(t *testing.T) {
	keeptest.Run(t, func(t *testing.T) keeptest.Opener {
		directory := t.TempDir()
		return func(keyID string) (keep.Store, error) { return Open(Settings{Directory: directory, KeyID: keyID}) }
	})
}
