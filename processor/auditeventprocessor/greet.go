package auditeventprocessor

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/record"
)

// greetingTime is how long another exporter may hold up a greeting.
const greetingTime = time.Second

var errOtherLedgers = errors.New("the pipelines that name this processor do not end in the same audit_ledger exporters, and would sign each other's actions: " +
	"give each ledger an audit_event of its own, such as audit_event/b, with its own state; or give these pipelines the same audit_ledger, with no batch, queue or filter before it")

// findLedgers returns the ledgers in which all pipelines end.
func findLedgers(ctx context.Context, pipelines []*pipeline) (delivery.Ledgers, error) {
	ledgers := pipelines[0].greet(ctx)
	for _, p := range pipelines[1:] {
		if !ledgers.Same(p.greet(ctx)) {
			return nil, errOtherLedgers
		}
	}
	return ledgers, nil
}

// greet begins with an empty request, which leaves no trace in other exporters.
// A sampler drops that, so it then gets more and more items until one passes.
func (p *pipeline) greet(ctx context.Context) delivery.Ledgers {
	var greeting delivery.Greeting
	for items := 0; items <= 4096 && len(greeting.Ledgers()) == 0; items = max(1, 8*items) {
		events := make([]record.Event, items)
		for i := range events {
			// Consistent samplers keep the trace ids that end highest.
			id := binary.BigEndian.AppendUint64(nil, uint64(items+i))
			events[i] = record.Event{EventType: greetingName, EventID: "evt_" + hex.EncodeToString(id) + "ffffffffffffffff", OccurredAt: record.Time(time.Now())}
		}
		ctx, cancel := context.WithTimeout(delivery.NewContext(ctx, &greeting), greetingTime)
		_ = p.summarise(events)(ctx) // a ledger answers whatever the other exporters say
		cancel()
	}
	return greeting.Ledgers()
}
