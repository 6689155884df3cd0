package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func firstSegment(t *testing.T, location string) (*Ledger, Segment) {
	t.Helper()
	l, err := Open(t.Context(), location)
	require.NoError(t, err)
	chains, err := l.Chains(t.Context())
	require.NoError(t, err)
	return l, chains[0].Segments[0]
}

func TestIndexOfVersion1TellsAllButAmendments(t *testing.T) {
	l, segment := firstSegment(t, "../../testdata/golden/ledger")
	summary, ok := l.Summary(t.Context(), segment)
	assert.True(t, ok)
	assert.EqualValues(t, 5, summary.End)
	_, ok = l.Amendments(t.Context(), segment)
	assert.False(t, ok)
}

func TestIndexOfVersion2(t *testing.T) {
	l, segment := firstSegment(t, "testdata/index-2")
	amendments, ok := l.Amendments(t.Context(), segment)
	require.True(t, ok)
	assert.Equal(t, []Amendment{{2, KeyOf("evt_42aff4ff42c8e6480382ee870e40d61d")}, {2, KeyOf("evt_5f89112cb42fec48cb0c59b20fcc9588")}}, amendments)

	content, err := l.Read(t.Context(), segment, nil)
	require.NoError(t, err)
	var index IndexBuilder
	var end Position
	index.Reset(0)
	for line := range content.Lines() {
		entry, err := line.Follow(&end)
		require.NoError(t, err)
		index.AddEntry(&entry)
	}
	built, err := index.Encode(segment.Chain, &end)
	require.NoError(t, err)
	stored, err := l.Backend.Read(t.Context(), segment.IndexFile(), 0, MaxSegmentBytes)
	require.NoError(t, err)
	assert.Equal(t, stored, built)
}
