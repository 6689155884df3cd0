//go:build integration

package redact

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gitleaks is the maintained rule set that the formats are held against. A newer version shows what is missing.
const gitleaks = "github.com/zricethezav/gitleaks/v8@v8.30.1"

// notFormats are its rules that the scanner does not follow, and why.
var notFormats = map[string]string{
	"flutterwave-public-key":   "a public key is no secret",
	"jwt":                      "it matches more than base64 of a JSON object, which every token's header is",
	"sourcegraph-access-token": "it matches any 40 hex digits, such as a commit's id; those with the prefix are masked",
}

func TestEveryTokenFormatOfGitleaksIsMasked(t *testing.T) {
	download := exec.Command("go", "mod", "download", "-json", gitleaks)
	download.Dir = t.TempDir()
	out, err := download.Output()
	require.NoError(t, err, string(out))
	var module struct{ Dir string }
	require.NoError(t, json.Unmarshal(out, &module))
	var config struct{ Rules []struct{ ID, Regex string } }
	_, err = toml.DecodeFile(filepath.Join(module.Dir, "config", "gitleaks.toml"), &config)
	require.NoError(t, err)

	s, random, checked := testStripper(), rand.New(rand.NewPCG(1, 2)), 0
	for _, rule := range config.Rules {
		// The others look for a vendor's name before an assignment, and not for a token's form.
		if rule.Regex == "" || strings.Contains(rule.Regex, `(?:=|>|:{1,3}=|`) {
			continue
		}
		form, err := syntax.Parse(rule.Regex, syntax.Perl)
		require.NoError(t, err, rule.ID)
		pattern, missed := regexp.MustCompile(rule.Regex), ""
		for range 20 {
			token := example(form, rule.Regex, random)
			if kept, _ := s.Scrub(token); pattern.MatchString(shape(kept)) {
				missed = token
			}
		}
		if _, known := notFormats[rule.ID]; known {
			assert.NotEmpty(t, missed, "%s is masked, and needs no exception", rule.ID)
		} else {
			assert.Empty(t, missed, rule.ID)
			checked++
		}
	}
	assert.Greater(t, checked, 100)
}

// example returns a text that re matches. Literals are spelled as in its source.
func example(re *syntax.Regexp, source string, random *rand.Rand) string {
	var text strings.Builder
	switch re.Op {
	case syntax.OpLiteral:
		literal := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 {
			return cmp.Or(regexp.MustCompile("(?i)"+regexp.QuoteMeta(literal)).FindString(source), strings.ToLower(literal))
		}
		return literal
	case syntax.OpCharClass:
		var members []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for r := max(re.Rune[i], ' '); r <= min(re.Rune[i+1], '~'); r++ {
				if r != '\\' { // No token has one. Patterns allow it for the sake of escaped text.
					members = append(members, r)
				}
			}
		}
		if len(members) == 0 {
			return string(re.Rune[0])
		}
		return string(members[random.IntN(len(members))])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpAlternate:
		return example(re.Sub[random.IntN(len(re.Sub))], source, random)
	}
	times := 1
	switch re.Op {
	case syntax.OpRepeat:
		times = re.Min
	case syntax.OpPlus:
		times = 12
	default:
	}
	for range times {
		for _, sub := range re.Sub {
			text.WriteString(example(sub, source, random))
		}
	}
	return text.String()
}
