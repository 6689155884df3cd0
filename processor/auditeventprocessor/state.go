package auditeventprocessor

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/disk"
	"github.com/spanseal/spanseal/internal/state/postgres"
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
	return postgres.CheckDSN(string(c.DSN))
}

func (c *StateConfig) open(ctx context.Context, keyID string, upgrade state.Upgrade, logger *zap.Logger) (state.Store, error) {
	if server := c.Postgres.Get(); server != nil {
		if c.Directory != "" {
			logger.Info("The state is in PostgreSQL; its directory is not used", zap.String("directory", c.Directory))
		}
		return postgres.Open(ctx, postgres.Settings{DSN: string(server.DSN), KeyID: keyID, Upgrade: upgrade, Logger: logger})
	}
	return disk.Open(ctx, disk.Settings{Directory: c.Directory, KeyID: keyID, Upgrade: upgrade, Logger: logger})
}
