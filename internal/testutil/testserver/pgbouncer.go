package testserver

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// BehindPgBouncer starts PgBouncer in transaction mode before the server, and
// returns what turns a DSN of NewDatabase into one that goes through it. Each
// transaction gets another of three connections than the last.
func (p *Postgres) BehindPgBouncer(tb testing.TB) func(dsn string) string {
	tb.Helper()
	program := "/usr/sbin/pgbouncer" // Debian's place, which may be off PATH
	if _, err := os.Stat(program); err != nil {
		program = Program(tb, "pgbouncer")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	address := listener.Addr().String()
	require.NoError(tb, listener.Close())
	_, port, _ := strings.Cut(address, ":")
	_, serverPort, _ := strings.Cut(p.Address, ":")
	for name, text := range map[string]string{
		"users": fmt.Sprintf("%q %q\n", "spanseal", p.Password),
		"pgbouncer.ini": "[databases]\n* = host=127.0.0.1 port=" + serverPort + "\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = " + port +
			"\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\nserver_idle_timeout = 2\n",
	} {
		require.NoError(tb, os.WriteFile(filepath.Join(p.directory, name), []byte(text), 0o644))
	}
	process := exec.Command(program, "pgbouncer.ini")
	process.Dir, process.SysProcAttr = p.directory, &syscall.SysProcAttr{Credential: p.account}
	require.NoError(tb, process.Start())
	tb.Cleanup(func() {
		require.NoError(tb, process.Process.Kill())
		_ = process.Wait() // it was killed
	})
	through := func(dsn string) string { return strings.Replace(dsn, p.Address, address, 1) }
	require.Eventually(tb, func() bool {
		conn, err := pgconn.Connect(tb.Context(), through(p.dsn("spanseal", "postgres")))
		return err == nil && conn.Close(tb.Context()) == nil
	}, time.Minute, 20*time.Millisecond, "PgBouncer did not start")
	return through
}
