package testserver

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// StartOpenSearch starts a single node on loopback, and returns its URL. The
// environment must have OPENSEARCH_JAVA_HOME or JAVA_HOME, and any account must be
// able to read the installation.
func StartOpenSearch(tb testing.TB) string {
	tb.Helper()
	program := Program(tb, "opensearch")
	directory, account := unprivileged(tb)
	for name, text := range map[string]string{
		"jvm.options":       "-Xms384m\n-Xmx384m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n-javaagent:agent/opensearch-agent.jar\n",
		"log4j2.properties": "appender.out.type=Console\nappender.out.name=out\nrootLogger.level=warn\nrootLogger.appenderRef.out.ref=out\n",
		"opensearch.yml": "discovery.type: single-node\nnetwork.host: 127.0.0.1\ntransport.port: 0\ncluster.routing.allocation.disk.threshold_enabled: false\n" +
			"path: {data: " + directory + "/data, logs: " + directory + "/logs}\n",
	} {
		require.NoError(tb, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o644))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	url := "http://" + listener.Addr().String()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	require.NoError(tb, listener.Close())

	log, err := os.Create(filepath.Join(directory, "output"))
	require.NoError(tb, err)
	defer log.Close()
	cmd := exec.CommandContext(tb.Context(), program, "-Ehttp.port="+port)
	cmd.Env = append(cmd.Environ(), "OPENSEARCH_PATH_CONF="+directory, "OPENSEARCH_TMPDIR="+directory)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = directory, log, log, &syscall.SysProcAttr{Credential: account}
	require.NoError(tb, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The end of the test kills it.
		close(exited)
	}()
	tb.Cleanup(func() { <-exited })
	for deadline := time.After(10 * time.Minute); ; {
		if response, err := http.Get(url + "/_cluster/health"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return url
		}
		select {
		case <-time.After(250 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		tb.Fatalf("opensearch did not start:\n%s", text)
	}
}
