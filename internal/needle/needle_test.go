package needle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/needle"
)

func TestANeedleIsTheEndOfItsString(t *testing.T) {
	assert.Equal(t, `violation"`, string(needle.For("agent.action.violation")))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		got := string(needle.For(text))
		assert.True(t, strings.HasSuffix(text+`"`, got))
		assert.GreaterOrEqual(t, len(got), min(len(text)+1, 8))
	})
}
