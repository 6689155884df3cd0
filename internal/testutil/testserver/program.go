// Package testserver starts real servers on loopback for integration tests,
// and finds the other programs that they need.
package testserver

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH, or ends the test with Missing.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Missing skips a test for want of something to install. With CI=true it fails
// the test instead, so that CI cannot pass by skipping.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed; .ci/run must install it", what)
	}
	tb.Skipf("%s is not installed", what)
}
