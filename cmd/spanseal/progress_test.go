package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func TestProgressGivesWayToOutput(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "rows"))
	require.NoError(t, err)
	defer file.Close()
	const warned = eraseLine + "Reading the ledger, pass 1: 25%" + eraseLine + "warning\n" + eraseLine + "Reading the ledger, pass 2: 10%"
	for toFile, want := range map[bool]string{false: warned + eraseLine + "part of a row", true: warned + eraseLine} {
		var screen strings.Builder
		bar, cmd := progress{terminal: &screen}, new(cobra.Command)
		cmd.SetErr(&screen)
		if cmd.SetOut(&screen); toFile {
			cmd.SetOut(file)
		}
		bar.giveWay(cmd)
		read := bar.reading()
		read(1, 4)
		fmt.Fprintln(cmd.ErrOrStderr(), "warning")
		read(1, 10)
		fmt.Fprint(cmd.OutOrStdout(), "part of a row")
		require.Equal(t, toFile, bar.terminal != nil)
		read(10, 10)
		require.Equal(t, want, screen.String())
	}
}
