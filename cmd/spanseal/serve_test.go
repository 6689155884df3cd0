package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
)

// reviewid sets a variable to the decision id of the incident's violation.
func init() {
	scriptCommands["reviewid"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], querytest.Violation(1).Policy.DecisionID)
	}
	scriptCommands["served"] = served
}

// served runs 'spanseal serve' until a page has a text: served PATH TEXT ARGUMENTS...
func served(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(os.Args[0], append([]string{"serve", "--listen", "127.0.0.1:0"}, args[2:]...)...)
	cmd.Args[0], cmd.Dir, cmd.Stderr = "spanseal", ts.MkAbs("."), ts.Stderr()
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	cmd.Env = append(cmd.Env, "AWS_EC2_METADATA_DISABLED=true")
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	defer func() { ts.Check(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())) }()
	var link string
	_, err = fmt.Fscanf(out, "Open %s", &link)
	ts.Check(err)
	jar, err := cookiejar.New(nil)
	ts.Check(err)
	var page []byte
	for deadline := time.Now().Add(time.Minute); !bytes.Contains(page, []byte(args[1])); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("never shown: %s\n%s", args[1], page)
		}
		response, err := (&http.Client{Jar: jar}).Get(strings.Replace(link, "/?", args[0]+"?", 1))
		ts.Check(err)
		page, err = io.ReadAll(response.Body)
		ts.Check(errors.Join(err, response.Body.Close()))
	}
}

func TestNamingKey(t *testing.T) {
	made, empty, given := filepath.Join(t.TempDir(), "keys"), t.TempDir(), redact.NewKey([32]byte{1})
	_, err := keys.Init(made)
	require.NoError(t, err)
	beside, err := redact.LoadKey(filepath.Join(made, keys.FingerprintFile))
	require.NoError(t, err)
	for name, c := range map[string]struct {
		signer, registry string
		given, want      *redact.Key
	}{
		"beside the signer":   {filepath.Join(made, keys.SigningFile), empty, nil, beside},
		"beside the registry": {vaultPrefix + "transit/audit", made, nil, beside},
		"given":               {"", made, given, given},
		"none":                {"", empty, nil, nil},
	} {
		s := serveCommand{keys: keysFlag{filepath.Join(c.registry, keys.RegistryFile)}, admin: adminFlags{signer: signerFlag{key: c.signer}}}
		got, err := s.namingKey(c.given)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}
