package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/query"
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

// Histogram counts actions by time, in bars that widen as the period grows.
type Histogram struct {
	step        int
	bars        map[int64]*counts
	first, last time.Time
}

func (h *Histogram) bar(at time.Time) int64 { return (at.Unix() - monday) / steps[h.step].seconds }

func (h *Histogram) start(bar int64) time.Time {
	return time.Unix(bar*steps[h.step].seconds+monday, 0).UTC()
}

// Add counts an action. It ignores an outcome that no action has.
func (h *Histogram) Add(at time.Time, outcome string) {
	i := slices.Index(outcomes[:], outcome)
	switch {
	case i < 0:
		return
	case h.bars == nil:
		h.bars, h.first, h.last = map[int64]*counts{}, at, at
	case at.Before(h.first):
		h.first = at
	case at.After(h.last):
		h.last = at
	}
	c := h.bars[h.bar(at)]
	if c == nil {
		for h.bar(h.last)-h.bar(h.first) >= maxBars {
			h.widen()
		}
		c = h.at(at)
	}
	c[i]++
}

func (h *Histogram) at(at time.Time) *counts {
	if h.bars[h.bar(at)] == nil {
		h.bars[h.bar(at)] = new(counts)
	}
	return h.bars[h.bar(at)]
}

func (h *Histogram) widen() {
	narrow := *h
	h.bars, h.step = map[int64]*counts{}, h.step+1
	for bar, c := range narrow.bars {
		h.at(narrow.start(bar)).add(c)
	}
}

func (c *counts) add(other *counts) {
	for i, n := range other {
		c[i] += n
	}
}

// Period names the days from the first action to the last.
func (h *Histogram) Period() string {
	const date = "2 January 2006"
	switch from, to := h.first.Format(date), h.last.Format(date); {
	case h.bars == nil:
		return ""
	case from == to:
		return to
	case h.first.Year() == h.last.Year():
		return h.first.Format("2 January") + " to " + to
	default:
		return from + " to " + to
	}
}

// Chart is drawn in per cent across and in pixels down, so that it fits any
// width and its text keeps its size.
type Chart struct {
	Step    string
	Bars    []bar
	Grid    []mark
	Labels  []mark
	Outages []box
	Legend  []counted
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

// Chart draws the bars, and behind them the times in which the recorder was not running.
func (h *Histogram) Chart(recorder *Recorder) Chart {
	if h.bars == nil {
		return Chart{}
	}
	s, from, n := steps[h.step], h.bar(h.first), h.bar(h.last)-h.bar(h.first)+1
	if n < minBars {
		from, n = from-(minBars-n)/2, minBars
	}
	var tallest int
	var totals counts
	for _, c := range h.bars {
		tallest = max(tallest, c.sum())
		totals.add(c)
	}
	c, width := Chart{Step: s.name}, 100/float64(n)
	for i, outcome := range slices.Backward(outcomes[:]) {
		if totals[i] > 0 || outcome != query.OutcomeChanged && outcome != query.OutcomeUntrusted {
			c.Legend = append(c.Legend, counted{Name: outcome, N: totals[i]})
		}
	}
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
	for _, o := range recorder.outages {
		if x, end := across(o.From), across(o.To); end > x {
			c.Outages = append(c.Outages, box{X: x, Width: max(end-x, 0.2), Y: plotTop, Height: plotHeight})
		}
	}
	return c
}

func (c *counts) sum() (n int) {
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

func stack(c *counts, start time.Time, x, width float64, top int) bar {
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
