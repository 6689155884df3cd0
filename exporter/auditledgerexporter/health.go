package auditledgerexporter

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ledger/writer"
)

// health logs and reports when the ledger stops taking writes and when it takes
// them again, once each.
type health struct {
	logger *zap.Logger

	mu                                          sync.Mutex
	hosts                                       map[*pipeline]component.Host
	storeErr, readErr, checkpointErr, anchorErr error
}

func newHealth(logger *zap.Logger) *health {
	return &health{logger: logger, hosts: map[*pipeline]component.Host{}}
}

func (h *health) cause() error { return cmp.Or(h.storeErr, h.readErr, h.checkpointErr) }

func (h *health) watch(p *pipeline, host component.Host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hosts[p] = host; h.cause() != nil {
		componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(h.cause()))
	}
}

func (h *health) forget(p *pipeline) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.hosts, p)
}

// watch reports the result of a call to the ledger. One that outlasts the limit is reported as
// failing meanwhile, and goes on: a client's own timeouts and retries take a minute.
func watch(limit time.Duration, report func(error), call func() error) error {
	reported := make(chan struct{})
	timer := time.AfterFunc(limit, func() {
		defer close(reported)
		report(fmt.Errorf("the ledger's storage or the signer has not answered for %s", limit))
	})
	err := call()
	if !timer.Stop() {
		<-reported
	}
	report(err)
	return err
}

func (h *health) stored(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(&h.storeErr, err)
}

// read is kept apart from stored: a full disk can still be read.
func (h *health) read(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(&h.readErr, err)
}

// checkpointed leaves the status alone if only the anchors are away. Records
// are still stored then, and a red health check would turn their spans away.
func (h *health) checkpointed(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case errors.Is(err, writer.ErrNotAnchored):
		if h.anchorErr == nil {
			h.logger.Warn("Checkpoints do not reach the anchors. Recording goes on, and anchoring resumes by itself.", zap.Error(err))
		}
		h.anchorErr, err = err, nil
	case err == nil && h.anchorErr != nil:
		h.anchorErr = nil
		h.logger.Info("Checkpoints reach the anchors again.")
	}
	h.set(&h.checkpointErr, err)
}

func (h *health) set(slot *error, err error) {
	wasFailing := h.cause() != nil
	if *slot = err; wasFailing == (h.cause() != nil) {
		return
	}
	event := componentstatus.NewEvent(componentstatus.StatusOK)
	if wasFailing {
		h.logger.Info("The ledger is being written again.")
	} else {
		event = componentstatus.NewRecoverableErrorEvent(err)
		h.logger.Error("The ledger cannot be written. Events wait in the processor.", zap.Error(err))
	}
	for _, host := range h.hosts {
		componentstatus.ReportStatus(host, event)
	}
}
