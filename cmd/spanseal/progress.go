package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
)

// progress shows one changing line on standard error, if that is a terminal.
type progress struct {
	terminal io.Writer // may be nil
	shownAt  time.Time
	passes   int
}

func newProgress() progress {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return progress{terminal: os.Stderr}
	}
	return progress{}
}

const eraseLine = "\r\x1b[K"

// show replaces the line, at most ten times a second.
func (p *progress) show(format string, args ...any) {
	if p.terminal != nil && time.Since(p.shownAt) >= 100*time.Millisecond {
		p.shownAt = time.Now()
		fmt.Fprint(p.terminal, eraseLine, termtext.Safe(fmt.Sprintf(format, args...)))
	}
}

// clear removes the line.
func (p *progress) clear() {
	if !p.shownAt.IsZero() {
		p.shownAt = time.Time{}
		fmt.Fprint(p.terminal, eraseLine)
	}
}

// stop removes the line for good.
func (p *progress) stop() {
	p.clear()
	p.terminal = nil
}

// giveWay keeps the line out of a command's output. Standard output can reach the terminal
// through a pipe too, and in parts of lines, so its first write stops progress unless it is a file.
func (p *progress) giveWay(cmd *cobra.Command) {
	cmd.SetErr(announced{cmd.ErrOrStderr(), p.clear})
	if !isRegularFile(cmd.OutOrStdout()) {
		cmd.SetOut(announced{cmd.OutOrStdout(), p.stop})
	}
}

func isRegularFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// announced calls a function before each write.
type announced struct {
	w      io.Writer
	before func()
}

func (a announced) Write(text []byte) (int, error) {
	a.before()
	return a.w.Write(text)
}

// reading returns a query.Reader's Progress.
func (p *progress) reading() func(done, total int) {
	return func(done, total int) {
		if done == 1 && total > 1 {
			p.passes++
		}
		p.share(fmt.Sprint("Reading the ledger, pass ", p.passes), done, total)
	}
}

func (p *progress) removing(done, total int) { p.share("Removing records", done, total) }

func (p *progress) share(what string, done, total int) {
	if done < total {
		p.show("%s: %d%%", what, 100*done/total)
	} else {
		p.clear()
	}
}

// finder is query.Finder with progress.
func (p *progress) finder(ctx context.Context, l *ledger.Ledger) (ledger.Finder, error) {
	reader, err := query.Open(ctx, l)
	if err == nil {
		reader.Progress = p.reading()
	}
	return reader, err
}
