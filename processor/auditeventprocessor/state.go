package auditeventprocessor

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/keep"
	"github.com/spanseal/spanseal/internal/keep/pebblestore"
	"github.com/spanseal/spanseal/internal/keep/pgstore"
)

// StateConfig says where acknowledged evidence waits.
type StateConfig struct {
	// Directory holds the embedded store. It must outlive the process.
	Directory string `mapstructure:"directory"`
	// Postgres holds state that replicas share. It takes the place of Directory,
	// so that one configuration file can be laid over another.
	Postgres configoptional.Optional[PostgresConfig] `mapstructure:"postgres"`
}

// PostgresConfig names a PostgreSQL database.
type PostgresConfig struct {
	// DSN is a connection string, as a URL or as keywords and values.
	DSN configopaque.String `mapstructure:"dsn"`
}

// Validate checks that there is a place for the state.
func (c *StateConfig) Validate() error {
	if c.Directory == "" && !c.Postgres.HasValue() {
		return errors.New("directory or postgres is required: acknowledged evidence waits there until it is sealed")
	}
	return nil
}

// Validate checks the DSN's form.
func (c *PostgresConfig) Validate() error {
	if strings.TrimSpace(string(c.DSN)) == "" {
		return errors.New("dsn is empty; if it comes from an environment variable, set that")
	}
	return pgstore.CheckDSN(string(c.DSN))
}

func (c *StateConfig) open(ctx context.Context, keyID string, logger *zap.Logger) (keep.Store, error) {
	if postgres := c.Postgres.Get(); postgres != nil {
		if c.Directory != "" {
			logger.Info("The state is in PostgreSQL; its directory is not used", zap.String("directory", c.Directory))
		}
		return pgstore.Open(ctx, pgstore.Settings{DSN: string(postgres.DSN), KeyID: keyID, Logger: logger})
	}
	return pebblestore.Open(pebblestore.Settings{Directory: c.Directory, KeyID: keyID, Logger: logger})
}
