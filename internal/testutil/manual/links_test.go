package manual

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const root = "../../.."

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page Page) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page.Text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestRelativeLinksResolve(t *testing.T) {
	var checked int
	for _, page := range Pages(t, root) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page.Text, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			checked++
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			_, err := os.Stat(path.Join(root, target))
			if assert.NoError(t, err, "%s links to %s", page.Path, match[1]) && anchor != "" {
				assert.Contains(t, anchors(Read(t, root, target)), anchor, "%s links to %s", page.Path, match[1])
			}
		}
	}
	assert.NotZero(t, checked)
}

func TestReadmeLeadsToEveryDocsPage(t *testing.T) {
	readme := Read(t, root, "README.md").Text
	for _, page := range Pages(t, root) {
		if strings.HasPrefix(page.Path, "docs/") {
			assert.Contains(t, readme, "]("+page.Path+")")
		}
	}
}
