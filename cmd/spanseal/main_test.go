package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptCommands are the commands that scripts have besides testscript's own.
// A command's test file may add to them in an init function.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"status":  status,
	"samples": samples,
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"spanseal": main})
}

// TestScripts runs testdata/*.txtar, one topic a file.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: scriptCommands, RequireExplicitExec: true})
}

// status runs a program and checks its exit status: status 2 spanseal verify.
func status(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// samples copies a folder of the project's testdata to the script's: samples golden.
func samples(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join("../../testdata", args[0]))))
}
