package pebble

import (
	"testing"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
)

func TestConformance(t *testing.T) {
	statetest.Run(t, func(t *testing.T) statetest.Opener {
		directory := t.TempDir()
		return func(keyID string) (state.Store, error) { return Open(Settings{Directory: directory, KeyID: keyID}) }
	})
}
