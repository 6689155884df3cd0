// Package harness runs the built binaries on free loopback ports, for the demo,
// the end-to-end tests and the benchmark.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	readyLine    = "Everything is ready"
	startTimeout = time.Minute
)

// Process is a running collector.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	err    error // set before exited is closed
}

// Start runs a collector and returns once it takes requests. Its output
// replaces collector.log in cmd.Dir.
func Start(ctx context.Context, cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, log: filepath.Join(cmd.Dir, "collector.log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	if err := p.awaitStarts(ctx, 1); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func (p *Process) starts() int { return bytes.Count(p.Log(), []byte(readyLine)) }

func (p *Process) awaitStarts(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for p.starts() < n {
		select {
		case <-p.exited:
			return fmt.Errorf("the collector did not start:\n%s", p.Log())
		case <-ctx.Done():
			return fmt.Errorf("waiting for the collector: %w\n%s", ctx.Err(), p.Log())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what the collector has printed.
func (p *Process) Log() []byte {
	text, _ := os.ReadFile(p.log) // a lost log is an empty one
	return text
}

// Reload sends SIGHUP and waits until the collector takes requests again.
func (p *Process) Reload(ctx context.Context) error {
	before := p.starts()
	if err := p.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	return p.awaitStarts(ctx, before+1)
}

// Stop sends SIGTERM and fails unless the collector then ends cleanly.
func (p *Process) Stop() error {
	defer time.AfterFunc(time.Minute, p.Kill).Stop()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	if <-p.exited; p.err != nil {
		return fmt.Errorf("stopping the collector: %w\n%s", p.err, p.Log())
	}
	return nil
}

// Kill sends SIGKILL, if the collector still runs, and waits for its end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}
