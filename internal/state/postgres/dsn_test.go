package postgres

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDSNAsPeopleWriteIt(t *testing.T) {
	for name, dsn := range map[string]string{
		"a URL":       "postgres://me%40corp:p%40ss%2F@127.0.0.1/audit?sslmode=disable",
		"keywords":    "host=127.0.0.1 user=me@corp password='p@ss/' dbname=audit",
		"from a file": "\ufeff postgresql://me%40corp:p%40ss%2F@127.0.0.1/audit\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			config, err := parseDSN(dsn)
			require.NoError(t, err)
			c := config.ConnConfig
			require.Equal(t, []string{"127.0.0.1", "me@corp", "p@ss/", "audit"}, []string{c.Host, c.User, c.Password, c.Database})
		})
	}
}

func TestMalformedDSNIsRefusedUnquoted(t *testing.T) {
	for _, dsn := range []string{
		"postgres://me:hunter/two@127.0.0.1/audit",
		"postgres://me:123/hunter@127.0.0.1/audit",
		"postgres://me:p@hunter@127.0.0.1/audit",
		"postgres://me:p@127.0.0.1/hunter@127.0.0.1/audit",
		"postgres://me:hunter%zz@127.0.0.1/audit",
		"postgres://me:hunter@127.0.0.1/audit?sslmode=sometimes",
		"postgres://127.0.0.1/audit&password=hunter",
		"postgresql+psycopg://me:hunter@127.0.0.1/audit?sslmode=disable",
		`"postgres://me:hunter@127.0.0.1/audit"`,
		"host=127.0.0.1 password = hunter two",
		"host=127.0.0.1 password=my hunter dbname=audit",
		"host=127.0.0.1 user= password=hunter",
		"Host=127.0.0.1;Password=hunter",
	} {
		require.Equal(t, errDSN, CheckDSN(dsn), dsn)
	}
}
