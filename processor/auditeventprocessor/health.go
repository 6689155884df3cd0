package auditeventprocessor

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/delivery"
)

// refusalMemory is how long a refusal counts if no request follows it. A load
// balancer sends none to a collector that it takes for unhealthy.
const refusalMemory = 10 * time.Second

// health reports when evidence stops flowing and when it flows again, once each.
type health struct {
	logger *zap.Logger

	mu        sync.Mutex
	hosts     []component.Host
	keepErr   error
	refusedAt time.Time
	sealErr   error
	failing   bool
}

func (h *health) watch(host component.Host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hosts = append(h.hosts, host)
}

// forget ends the reports: a component that is stopping has no other status.
func (h *health) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hosts = nil
}

// keeping takes the result of a request.
func (h *health) keeping(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.keepErr = err; err != nil {
		h.refusedAt = time.Now()
	}
	h.report()
}

// sealing takes the result of a step of the engine.
func (h *health) sealing(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sealErr = err; time.Since(h.refusedAt) > refusalMemory {
		h.keepErr = nil
	}
	h.report()
}

func (h *health) report() {
	err := cmp.Or(h.sealErr, h.keepErr)
	if h.failing == (err != nil) {
		return
	}
	event := componentstatus.NewEvent(componentstatus.StatusOK)
	if h.failing = err != nil; h.failing {
		event = componentstatus.NewRecoverableErrorEvent(err)
		if errors.Is(err, delivery.ErrNoLedger) {
			h.logger.Error("Nothing is signed or stored until the configuration is corrected. What was acknowledged is kept.", zap.Error(delivery.ErrNoLedger))
		} else {
			h.logger.Warn("Evidence is not being recorded. What was acknowledged is kept, and recording resumes by itself.", zap.Error(err))
		}
	} else {
		h.logger.Info("Evidence is being recorded again.")
	}
	for _, host := range h.hosts {
		componentstatus.ReportStatus(host, event)
	}
}
