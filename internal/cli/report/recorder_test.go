package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOneRunningReplicaIsEnough(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	periods := []period{{at(0), at(30), false}, {at(5), at(10), true}, {at(20), at(40), true}, {at(50), at(59), false}}
	stopped := outage{From: at(40), To: at(50), Stopped: true}
	assert.Equal(t, []outage{stopped}, outagesOf(periods, at(60)))
	assert.Equal(t, []outage{stopped, {From: at(59), To: at(70), Open: true}}, outagesOf(periods, at(70)))
}
