package main

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	sampleInterval = 50 * time.Millisecond
	// A collector is done when it has used less than idleCPU in idlePeriod,
	// which is longer than any wait that the pipelines configure for a whole action.
	idlePeriod = 3 * time.Second
	idleCPU    = 90 * time.Millisecond
)

type usage struct {
	cpu time.Duration
	// peakBytes is the largest resident size that was sampled.
	peakBytes uint64
}

// watch returns what a process uses from now until work has returned and the
// process has gone idle.
func watch(ctx context.Context, pid int, work func() error) (u usage, err error) {
	p, err := process.NewProcessWithContext(ctx, int32(pid))
	if err != nil {
		return u, err
	}
	before, err := cpuTime(p)
	if err != nil {
		return u, err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()

	// The idle period starts again with each idleCPU that is used.
	busyAt, busyCPU := time.Now(), time.Duration(0)
	for done != nil || time.Since(busyAt) < idlePeriod {
		select {
		case err := <-done:
			if err != nil {
				return u, err
			}
			done, busyAt = nil, time.Now()
		case <-time.After(sampleInterval):
		}
		now, err := cpuTime(p)
		if err != nil {
			return u, err
		}
		memory, err := p.MemoryInfo()
		if err != nil {
			return u, err
		}
		u = usage{cpu: now - before, peakBytes: max(u.peakBytes, memory.RSS)}
		if u.cpu-busyCPU > idleCPU {
			busyAt, busyCPU = time.Now(), u.cpu
		}
	}
	return u, nil
}

func cpuTime(p *process.Process) (time.Duration, error) {
	times, err := p.Times()
	if err != nil {
		return 0, err
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), nil
}
