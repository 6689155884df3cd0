package testserver

import (
	"crypto/rand"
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

// Postgres is a PostgreSQL server that ends with its test.
type Postgres struct {
	// Address is the server's host and port.
	Address string
	// Password is that of every role.
	Password string
	// CPU is what all the server's processes used in the run that Stop ended last.
	CPU time.Duration

	programs  string // the directory of initdb and postgres
	directory string
	account   *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	settings  []string
	process   *exec.Cmd // nil while stopped
}

// StartPostgres starts an empty server. Each setting is name=value.
func StartPostgres(tb testing.TB, settings ...string) *Postgres {
	tb.Helper()
	p := &Postgres{Password: rand.Text(), programs: postgresPrograms(tb), settings: settings}
	p.directory, p.account = unprivileged(tb)
	tb.Cleanup(func() { p.Stop(tb) })
	require.NoError(tb, os.WriteFile(filepath.Join(p.directory, "password"), []byte(p.Password), 0o644))
	output, err := p.command("initdb", "-D", "data", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256",
		"--no-sync", "--no-locale", "--encoding=UTF8").CombinedOutput()
	require.NoError(tb, err, "%s", output)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	p.Address = listener.Addr().String()
	require.NoError(tb, listener.Close())
	p.Start(tb)
	SQL(tb, p.AdminDSN(), "CREATE ROLE spanseal LOGIN PASSWORD '"+p.Password+"'")
	return p
}

func postgresPrograms(tb testing.TB) string {
	tb.Helper()
	// Debian keeps the server's programs off PATH.
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1])
	}
	return filepath.Dir(Program(tb, "initdb"))
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.directory, &syscall.SysProcAttr{Credential: p.account}
	return cmd
}

// Start starts a stopped server at its old address, and waits until it answers.
func (p *Postgres) Start(tb testing.TB) {
	tb.Helper()
	host, port, _ := strings.Cut(p.Address, ":")
	args := []string{"-D", "data", "-h", host, "-p", port, "-k", ""}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.OpenFile(filepath.Join(p.directory, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(tb, err)
	defer log.Close()
	process := p.command("postgres", args...)
	process.Stderr = log
	require.NoError(tb, process.Start())
	p.process = process
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgconn.Connect(tb.Context(), p.AdminDSN())
		if err == nil {
			require.NoError(tb, conn.Close(tb.Context()))
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("PostgreSQL did not start: %v\n%s", err, p.Log(tb))
		}
	}
}

// Stop ends the server as a crash would: what it has not yet written to its log is lost.
func (p *Postgres) Stop(tb testing.TB) {
	tb.Helper()
	if p.process != nil {
		require.NoError(tb, p.process.Process.Signal(syscall.SIGQUIT))
		_ = p.process.Wait() // any exit will do
		p.CPU, p.process = p.process.ProcessState.UserTime()+p.process.ProcessState.SystemTime(), nil
	}
}

// Restart is Stop and then Start.
func (p *Postgres) Restart(tb testing.TB) {
	tb.Helper()
	p.Stop(tb)
	p.Start(tb)
}

// Log returns what the server has logged.
func (p *Postgres) Log(tb testing.TB) string {
	tb.Helper()
	log, err := os.ReadFile(filepath.Join(p.directory, "log"))
	require.NoError(tb, err)
	return string(log)
}

// NewDatabase makes an empty database, and returns the DSN of its owner, who is no superuser.
func (p *Postgres) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := "test_" + strings.ToLower(rand.Text()[:8])
	SQL(tb, p.AdminDSN(), "CREATE DATABASE "+name+" OWNER spanseal")
	return p.dsn("spanseal", name)
}

// AdminDSN returns the superuser's DSN.
func (p *Postgres) AdminDSN() string { return p.dsn("postgres", "postgres") }

func (p *Postgres) dsn(role, database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", role, p.Password, p.Address, database)
}

// SQL runs statements in PostgreSQL, and returns the first value of the last one's result, if it has any.
func SQL(tb testing.TB, dsn, sql string) string {
	tb.Helper()
	conn, err := pgconn.Connect(tb.Context(), dsn)
	require.NoError(tb, err)
	defer conn.Close(tb.Context())
	results, err := conn.Exec(tb.Context(), sql).ReadAll()
	require.NoError(tb, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}
