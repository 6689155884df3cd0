package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/testutil/kmstest"
)

func TestWithAKMS(t *testing.T) {
	for cloud, prefix := range map[string]string{"aws": kmstest.AWS, "google": kmstest.Google} {
		t.Run(cloud, func(t *testing.T) {
			server := kmstest.Start(t)
			testscript.Run(t, testscript.Params{
				Files: []string{"testdata/integration/kms.txtar"}, Cmds: scriptCommands, RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					server.Setenv(env.Setenv)
					env.Setenv("KMS", kmsPrefix+prefix)
					env.Setenv("LONG", strings.Repeat("x", 900))
					return nil
				},
			})
		})
	}
}
