package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// yesFlag is --yes, for a command that cannot be undone.
type yesFlag bool

func (f *yesFlag) add(cmd *cobra.Command) {
	cmd.Flags().BoolVarP((*bool)(f), "yes", "y", false, "do not ask")
}

// confirm returns nil if --yes was given or the user answers yes.
func (f *yesFlag) confirm(cmd *cobra.Command, question string) error {
	if *f {
		return nil
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- answer
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-cmd.Context().Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return withHint(errors.New("not confirmed, so nothing was changed"), "answer yes, or pass --yes")
	}
	return nil
}
