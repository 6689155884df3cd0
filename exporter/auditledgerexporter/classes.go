package auditledgerexporter

import (
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// maxWarnedClasses bounds what a sender can make classWarner remember.
const maxWarnedClasses = 1000

// classWarner logs each retention class that records name and the configuration lacks, once.
type classWarner struct {
	known  map[string]ClassConfig
	logger *zap.Logger
	warned map[string]bool
}

func (w *classWarner) check(events []record.Event) {
	for i := range events {
		class := events[i].Scope.RetentionClass
		if _, known := w.known[class]; known || class == "" || class == ledger.ClassDefault || w.warned[class] {
			continue
		}
		if w.warned == nil || len(w.warned) == maxWarnedClasses {
			w.warned = map[string]bool{}
		}
		w.warned[class] = true
		w.logger.Warn("A record names a retention class that retention.classes lacks. Such records go to the default chain and never expire.",
			zap.String("class", class), zap.String("event_id", events[i].EventID))
	}
}
