package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/manual"
)

// notACall is the first line of a signed text.
const notACall = "spanseal endorsement v1"

var (
	spansealCall = regexp.MustCompile(`(?:^|; )(?:bin/)?spanseal ([^#|]+)`)
	shellWord    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// TestShownCommandsParse covers the commands that need a server too. Those that
// need none are also run, in test/e2e.
func TestShownCommandsParse(t *testing.T) {
	var checked int
	for _, page := range append(manual.Pages(t, "../.."), examples(newRoot())...) {
		for _, shown := range page.Commands() {
			if match := spansealCall.FindStringSubmatch(shown.Line); match != nil && shown.Line != notACall {
				checked++
				t.Run(page.Path, func(t *testing.T) { parseCall(t, match[1], shown.Inline) })
			}
		}
	}
	assert.NotZero(t, checked)
}

// examples returns the examples in the help of cmd and its subcommands.
func examples(cmd *cobra.Command) []manual.Page {
	pages := []manual.Page{{Path: cmd.CommandPath(), Text: "```sh\n" + cmd.Example + "\n```"}}
	for _, sub := range cmd.Commands() {
		pages = append(pages, examples(sub)...)
	}
	return pages
}

func parseCall(t *testing.T, call string, partial bool) {
	words := shellWord.FindAllString(call, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	cmd, args, err := newRoot().Find(words)
	require.NoError(t, err, call)
	require.False(t, cmd.HasSubCommands(), "no such command: %s", call)
	require.NoError(t, cmd.ParseFlags(args), call)
	if !partial {
		assert.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), call)
		assert.NoError(t, cmd.ValidateRequiredFlags(), call)
	}
}
