package auditeventprocessor

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/keep"
	"github.com/spanseal/spanseal/internal/keep/pebblestore"
)

// StateConfig says where acknowledged evidence waits.
type StateConfig struct {
	// Directory holds the embedded store. It must outlive the process.
	Directory string `mapstructure:"directory"`
}

// Validate checks that there is a place for the state.
func (c *StateConfig) Validate() error {
	if c.Directory == "" {
		return errors.New("directory is required: acknowledged evidence waits there until it is sealed")
	}
	return nil
}

func (c *StateConfig) open(_ context.Context, keyID string, logger *zap.Logger) (keep.Store, error) {
	return pebblestore.Open(pebblestore.Settings{Directory: c.Directory, KeyID: keyID, Logger: logger})
}
