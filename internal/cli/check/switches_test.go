package check

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
)

func TestASwitchIsNamedExactlyWhereTheCapturesShowThatOneHelps(t *testing.T) {
	reports := map[string]*Report{}
	for _, s := range capturetest.All(t) {
		c, err := New(NewDefaultConfig(), redact.NewKey([32]byte{}))
		require.NoError(t, err)
		require.NoError(t, c.Read(t.Context(), bytes.NewReader(bytes.Join(s.Requests(t), nil))))
		reports[s.Name], err = c.Report(nil)
		require.NoError(t, err)
	}
	hides := func(r *Report) bool {
		return r == nil || slices.ContainsFunc(r.Actions, func(a Action) bool { return a.NotShown != nil })
	}
	mended := 0
	for name, report := range reports {
		withContent, off := strings.CutSuffix(name, "_content_off")
		for _, a := range report.Actions {
			switch {
			case a.NotShown == nil, strings.Contains(name, "provider_tool"): // such a call has no span of its own
			case !off && strings.HasPrefix(name, "python-"):
				assert.Empty(t, a.NotShown.Setting, "%s has content already", name)
			case off && !hides(reports[withContent]):
				assert.NotEmpty(t, a.NotShown.Setting, name)
				mended++
			case off && reports[withContent] == nil && strings.HasSuffix(withContent, "/success"):
				assert.True(t, a.NotShown.Scope != "" && a.NotShown.Setting == "", "%s has no switch: %v", name, a.NotShown)
			}
		}
	}
	assert.Greater(t, mended, 50)
	assert.Equal(t, "opentelemetry.instrumentation.crewai.instrumentation", reports["python-crewai-traceloop/success"].Unread[0].Scope)
}
