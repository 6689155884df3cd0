//go:build integration

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestWithVaultAndAnAuthority(t *testing.T) {
	vault, tsa := testserver.StartVault(t), testserver.StartTSA(t)
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/integration/vault.txtar"}, Cmds: scriptCommands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("VAULT_ADDR", vault.Address)
			env.Setenv("VAULT_TOKEN", vault.Token)
			env.Setenv("ROOT_TOKEN", vault.RootToken)
			env.Setenv("TSA", tsa.URL)
			env.Setenv("ROOTS", tsa.RootsFile)
			return nil
		},
	})
}
