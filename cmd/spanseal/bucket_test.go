//go:build integration

package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// TestBucketScripts runs testdata/bucket/*.txtar against a ledger of two replicas,
// which have both written the event $TWICE. The event $LOCKED is kept for ten years.
func TestBucketScripts(t *testing.T) {
	server := testserver.StartS3(t)
	name := server.NewBucket(true)
	s := ledgertest.NewInBucket(t, name, blob.LockModeCompliance)
	s.Now, s.Settings.Classes = time.Now(), []string{"long"}
	retention.Protect(&s.Settings, []record.RetentionClass{{Name: "long", Duration: "10y"}})
	events := ledgertest.Events(3, 6)
	events[5].Scope.RetentionClass = "long"
	s.Write(t, events[:3]...)
	s.Write(t, events[2:]...)

	registry, err := os.Open(filepath.Join(s.Keys, keys.RegistryFile))
	require.NoError(t, err)
	defer registry.Close()
	object, err := s3.OpenFile(t.Context(), "s3://"+name+"/registry.json")
	require.NoError(t, err)
	require.NoError(t, object.Upload(t.Context(), registry))

	testscript.Run(t, testscript.Params{Dir: "testdata/bucket", Cmds: scriptCommands, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		for name, value := range server.Env() {
			env.Setenv(name, value)
		}
		env.Setenv("B", "s3://"+name)
		env.Setenv("SIGNER", filepath.Join(s.Keys, keys.SigningFile))
		env.Setenv("KEYS", s.Keys)
		env.Setenv("KEY", s.Registry.Keys[0].ID)
		env.Setenv("TWICE", events[2].EventID)
		env.Setenv("LOCKED", events[5].EventID)
		return nil
	}})
}
