package retention_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/ledger"
)

func TestABroadHoldCountsEachRecordOnce(t *testing.T) {
	s := newSite(t)
	s.Settings.SegmentBytes = 4 << 20
	// More than a round takes, so that the first action's records are kin in two rounds.
	events := actions("long", 1, 25_100)
	s.Write(t, append(events, amend(events[0], 30_000))...)
	_, covered := s.hold(ledger.Filter{})
	assert.EqualValues(t, len(events)+1, covered)
}
