// Package e2e tests the built binaries from outside. Its tests are behind the
// integration tag, and `make test-integration` runs them.
package e2e
