package auditeventprocessor

import (
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/record"
)

// logViolations warns of each violation among events that the ledger has stored.
// It gives ids and codes only, as a log outlives an erasure.
func logViolations(logger *zap.Logger, events []record.Event) {
	for i := range events {
		e := &events[i]
		if e.EventType != record.EventTypeActionViolation {
			continue
		}
		var codes []string
		for _, f := range e.Findings {
			if f.Code.Severity() == record.SeverityViolation {
				codes = append(codes, string(f.Code))
			}
		}
		logger.Warn("Recorded a violation. 'spanseal show' tells what happened.", zap.Strings("findings", codes),
			zap.String("action_id", e.Correlation.ActionID), zap.String("event_id", e.EventID),
			zap.String("execution_id", e.Correlation.ExecutionID), zap.String("decision_id", e.Policy.DecisionID))
	}
}
