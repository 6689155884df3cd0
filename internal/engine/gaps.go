package engine

import (
	"sync"
	"time"
)

// maxGaps bounds the list. The oldest two are merged, which only lengthens waits.
const maxGaps = 256

// gaps are the times when requests were refused. A span that is missing may
// have been among them, so they do not count towards max_wait.
type gaps struct {
	mu   sync.Mutex
	list []gap
	open bool // the last gap has not ended
}

type gap struct{ from, to time.Time }

func (g *gaps) begin(now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open {
		return
	}
	if len(g.list) == maxGaps {
		g.list[1].from, g.list = g.list[0].from, g.list[1:]
	}
	g.list, g.open = append(g.list, gap{from: now}), true
}

func (g *gaps) end(now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open {
		g.list[len(g.list)-1].to, g.open = now, false
	}
}

// between returns how much of the time from since to now was spent refusing,
// and whether that goes on.
func (g *gaps) between(since, now time.Time) (total time.Duration, ongoing bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := len(g.list) - 1; i >= 0; i-- {
		to := g.list[i].to
		if to.IsZero() {
			to = now
		}
		if !to.After(since) {
			break
		}
		total += max(0, min(to.Sub(g.list[i].from), to.Sub(since)))
	}
	return total, g.open
}
