package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/cli/story"
)

const day = 24 * 60 * 60

// step is the time that one bar covers.
type step struct {
	seconds int64
	name    string
	// layout writes a bar's start, and every is how many bars lie between labels.
	layout string
	every  int64
}

// Each step is a multiple of the one before, so bars merge without loss.
var steps = []step{
	{1, "second", "15:04:05", 10}, {5, "5 seconds", "15:04:05", 12}, {15, "15 seconds", "15:04", 8}, {60, "minute", "15:04", 10},
	{300, "5 minutes", "15:04", 12}, {900, "15 minutes", "15:04", 8}, {3600, "hour", "2 Jan 15:04", 12},
	{3 * 3600, "3 hours", "2 Jan", 8}, {6 * 3600, "6 hours", "2 Jan", 8}, {day, "day", "2 Jan", 7}, {7 * day, "week", "2 Jan 2006", 13},
	{28 * day, "4 weeks", "Jan 2006", 13}, {364 * day, "52 weeks", "2006", 10}, {200 * 364 * day, "200 years", "2006", 10},
}

const (
	maxBars = 64
	minBars = 24
	// monday is the Unix time of a Monday before every time that a record can hold.
	monday = -62135596800 - 371*day
)

// histogram counts actions by time, in bars that widen as the period grows.
type histogram struct {
	step int
	bars map[int64]counts
}

func (h *histogram) bar(at time.Time) int64 { return (at.Unix() - monday) / steps[h.step].seconds }

func (h *histogram) start(bar int64) time.Time {
	return time.Unix(bar*steps[h.step].seconds+monday, 0).UTC()
}

func (h *histogram) add(at time.Time, outcome int, first, last time.Time) {
	for h.bars == nil || h.bar(last)-h.bar(first) >= maxBars {
		h.widen()
	}
	c := h.bars[h.bar(at)]
	c[outcome]++
	h.bars[h.bar(at)] = c
}

func (h *histogram) widen() {
	narrow := *h
	if h.bars = map[int64]counts{}; narrow.bars != nil {
		h.step++
	}
	for bar, c := range narrow.bars {
		wide := h.bar(narrow.start(bar))
		for i, n := range h.bars[wide] {
			c[i] += n
		}
		h.bars[wide] = c
	}
}

// chart is drawn in per cent across and in pixels down, so that it fits any
// width and its text keeps its size.
type chart struct {
	Step    string
	Bars    []bar
	Grid    []mark
	Labels  []mark
	Outages []box
}

type bar struct {
	Title string
	Boxes []box
}

type box struct {
	Class               string
	X, Width, Y, Height float64
}

type mark struct {
	At   float64
	Text string
	// Minor marks are left out on a narrow screen.
	Minor bool
}

const (
	plotTop    = 10
	plotHeight = 160
	// leastHeight keeps one violation among a million actions visible.
	leastHeight = 2
)

func (h *histogram) chart(first, last time.Time, outages []outage) chart {
	s, from, n := steps[h.step], h.bar(first), h.bar(last)-h.bar(first)+1
	if n < minBars {
		from, n = from-(minBars-n)/2, minBars
	}
	var tallest int
	for _, c := range h.bars {
		tallest = max(tallest, c.sum())
	}
	c, width := chart{Step: s.name}, 100/float64(n)
	unit := gridUnit(tallest)
	top := (tallest + unit - 1) / unit * unit
	for value := 0; value <= top; value += unit {
		c.Grid = append(c.Grid, mark{At: plotTop + plotHeight*(1-float64(value)/float64(top)), Text: story.Number(value)})
	}
	for i := range n {
		x, start := float64(i)*width, h.start(from+i)
		if (from+i)%s.every == 0 && x < 90 {
			c.Labels = append(c.Labels, mark{At: x, Text: start.Format(s.layout), Minor: len(c.Labels)%2 == 1})
		}
		if counted, ok := h.bars[from+i]; ok {
			c.Bars = append(c.Bars, stack(counted, start, x, width, top))
		}
	}
	across := func(at time.Time) float64 {
		return min(100, max(0, float64(at.Unix()-h.start(from).Unix())/float64(s.seconds)*width))
	}
	for _, o := range outages {
		if x, end := across(o.From), across(o.To); end > x {
			c.Outages = append(c.Outages, box{X: x, Width: max(end-x, 0.2), Y: plotTop, Height: plotHeight})
		}
	}
	return c
}

func (c counts) sum() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

// gridUnit returns 1, 2 or 5 times a power of ten, for at most four lines.
func gridUnit(tallest int) int {
	for power := 1; ; power *= 10 {
		for _, unit := range []int{power, 2 * power, 5 * power} {
			if 4*unit >= tallest {
				return unit
			}
		}
	}
}

func stack(c counts, start time.Time, x, width float64, top int) bar {
	var b bar
	var parts []string
	y, below := float64(plotTop+plotHeight), 0
	for i, n := range c {
		if n == 0 {
			continue
		}
		below += n
		name := outcomes[i]
		next := math.Min(y-leastHeight, plotTop+plotHeight*(1-float64(below)/float64(top)))
		b.Boxes = append(b.Boxes, box{Class: name, X: x + 0.12*width, Width: 0.76 * width, Y: next, Height: y - next})
		y, parts = next, append(parts, fmt.Sprintf("%s %s", story.Number(n), name))
	}
	b.Title = fmt.Sprintf("From %s: %s", start.Format(time.DateTime), strings.Join(parts, ", "))
	return b
}
