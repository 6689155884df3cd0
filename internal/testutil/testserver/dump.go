package testserver

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// dumpNoise is comments, commands for psql, and settings that not every version of the server has.
var dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n`)

// Dump returns the statements that make a copy of a database.
func (p *Postgres) Dump(tb testing.TB, dsn string) string {
	tb.Helper()
	dump, err := p.command("pg_dump", "--no-owner", "--inserts", dsn).Output()
	require.NoError(tb, err)
	return dumpNoise.ReplaceAllString(string(dump), "")
}

// Restore is NewDatabase, filled from a file that holds a Dump.
func (p *Postgres) Restore(tb testing.TB, file string) (dsn string) {
	tb.Helper()
	dump, err := os.ReadFile(file)
	require.NoError(tb, err)
	dsn = p.NewDatabase(tb)
	SQL(tb, dsn, string(dump))
	return dsn
}
