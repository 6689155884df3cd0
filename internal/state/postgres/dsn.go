package postgres

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultConnections = 8
	connectTimeout     = 5 * time.Second
)

// errDSN quotes nothing: in a malformed DSN, any part may be the password.
var errDSN = errors.New("dsn cannot be read, or names a file that cannot: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, " +
	"with any of @ / ? # % & and space in the password percent-encoded, or host=HOST user=USER password='PASSWORD' dbname=DATABASE")

var parameterName = regexp.MustCompile(`^[\w.]+$`)

// CheckDSN reports whether Open could use a DSN. It does not connect.
func CheckDSN(dsn string) error {
	_, err := parseDSN(dsn)
	return err
}

func parseDSN(dsn string) (*pgxpool.Config, error) {
	// A DSN that comes from a file may have a byte order mark or a line end.
	config, err := pgxpool.ParseConfig(strings.TrimSpace(strings.TrimPrefix(dsn, "\ufeff")))
	if err != nil || spillsPassword(config) {
		return nil, errDSN
	}
	if !strings.Contains(dsn, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	// Named statements belong to a session, which a pooler does not keep for us.
	if !strings.Contains(dsn, "default_query_exec_mode") {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.PingTimeout = cmp.Or(config.PingTimeout, connectTimeout)
	return config, nil
}

// spillsPassword reports whether a password that lacks its quoting seems to have
// run over into another field, which errors and the server's log would show.
func spillsPassword(config *pgxpool.Config) bool {
	c := config.ConnConfig
	fields := c.Host + " " + c.Database
	for _, fallback := range c.Fallbacks {
		fields += " " + fallback.Host
	}
	for name, value := range c.RuntimeParams {
		if fields += " " + value; !parameterName.MatchString(name) {
			return true
		}
	}
	return strings.Contains(fields, "@") || strings.Contains(strings.ToLower(fields+c.User), "password=")
}
