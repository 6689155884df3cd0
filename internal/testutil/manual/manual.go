// Package manual reads the project's Markdown pages, for the tests that hold
// them to the product.
package manual

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Page is a Markdown file. Its path is relative to the project's root.
type Page struct{ Path, Text string }

// Pages returns every page under root, except in what git ignores.
func Pages(tb testing.TB, root string) (pages []Page) {
	tb.Helper()
	require.NoError(tb, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".build", "bin", "data", "dist"}, path):
			return fs.SkipDir
		case strings.HasSuffix(path, ".md"):
			pages = append(pages, Read(tb, root, path))
		}
		return nil
	}))
	require.NotEmpty(tb, pages)
	return pages
}

// Read returns one page.
func Read(tb testing.TB, root, path string) Page {
	tb.Helper()
	text, err := fs.ReadFile(os.DirFS(root), path)
	require.NoError(tb, err)
	return Page{path, string(text)}
}

// fenced matches a code block, and code matches that or a span within a line.
var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	code   = regexp.MustCompile(fenced.String() + "|`([^`\n]+)`")
)

// Blocks returns the code blocks of one language.
func (p Page) Blocks(language string) (blocks []string) {
	for _, match := range fenced.FindAllStringSubmatch(p.Text, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// Command is a line for a shell.
type Command struct {
	Line string
	// Inline is set for one in running text, which may leave out arguments.
	Inline bool
	// Output is what the page shows it to print, if anything.
	Output []string
}

// Commands returns, in order, the lines of the shell blocks and the spans that
// call spanseal. A text block is the output of the command before it.
func (p Page) Commands() (commands []Command) {
	for _, match := range code.FindAllStringSubmatch(p.Text, -1) {
		language, block, span := match[1], match[2], match[3]
		if strings.HasPrefix(strings.TrimPrefix(span, "bin/"), "spanseal ") {
			commands = append(commands, Command{Line: span, Inline: true})
		}
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
			line, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
			if language == "sh" || prompted {
				commands = append(commands, Command{Line: line})
			} else if (language == "text" || language == "console") && len(commands) > 0 {
				last := &commands[len(commands)-1]
				last.Output = append(last.Output, line)
			}
		}
	}
	return commands
}
