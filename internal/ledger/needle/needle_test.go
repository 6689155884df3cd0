package needle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/ledger/needle"
)

func TestANeedleFindsWhatAPlainSearchFinds(t *testing.T) {
	assert.False(t, needle.For("parent_event_id").In([]byte(`{"event_id":"evt_1"}`)))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[aev_0"]{0,14}`).Draw(t, "text")
		line := rapid.String().Draw(t, "before") + text[rapid.IntRange(0, len(text)).Draw(t, "cut"):] + `"}`
		assert.Equal(t, strings.Contains(line, text+`"`), needle.For(text).In([]byte(line)))
	})
}
