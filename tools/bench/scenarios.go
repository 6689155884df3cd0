package main

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

const (
	// batchSize is an SDK's default.
	batchSize = 512
	// singleRate is in requests a second.
	singleRate = 500
)

type scenario struct {
	name        string
	ours, stock pipeline
	// requests makes the load, which can be sent any number of times.
	requests func() (iter.Seq[load.Request], error)
	grpc     bool
	// rate is in requests a second. With none, each client sends as fast as it is answered.
	rate int
	// actions is how many the requests hold, if that is known.
	actions int
	// spans is set where the cost is stated for each span instead of each action.
	spans int
	// recorded says which events count as an action's record. With none, the ledger is not read.
	recorded func(record.EventType) bool
	// restart says that the actions stay in the state, and to time a start on it after a kill.
	// Otherwise the run lasts until all of the state has expired.
	restart bool
}

func ended(t record.EventType) bool {
	return t == record.EventTypeActionCompleted || t == record.EventTypeActionDenied
}

func scenarios(size sizes) []scenario {
	// Actions that will never be whole must be sealed within the run.
	patient, hasty := auditPipeline("4s", "5s"), auditPipeline("1500ms", "5s")
	mix := func(name string, actions, batch int, spans func(n int) []load.Span) scenario {
		return scenario{name: name, ours: patient, stock: stockAudit, actions: actions, recorded: ended, requests: prepared(actions, batch, spans)}
	}

	grpc := mix("grpc", size.actions, batchSize, usual)
	grpc.grpc = true

	single := mix("single", size.seconds*singleRate/4, 1, usual)
	single.rate = singleRate

	// An action has 4 spans on average, and 396 others go with them.
	unrelated := mix("unrelated", size.actions/20, batchSize, func(n int) []load.Span {
		spans := usual(n)
		for i := range 396 {
			spans = append(spans, load.Unrelated(396*n+i))
		}
		return spans
	})
	unrelated.stock, unrelated.spans = stockReceive, 400*unrelated.actions

	redact := mix("redact", size.actions, batchSize, usual)
	redact.ours, redact.stock, redact.recorded = redactPipeline, stockRedact, nil

	catalog := mix("catalog", size.actions, batchSize, cataloged)
	catalog.ours, catalog.stock = withCatalog(patient), patient
	catalog.stock.name = "Spanseal with no catalog"

	return []scenario{
		mix("http", size.actions, batchSize, usual),
		grpc,
		mix("small", size.actions/4, 4, usual),
		mix("large", size.large, 32, withLargeArguments),
		{
			name: "captures", ours: hasty, stock: stockAudit,
			requests: func() (iter.Seq[load.Request], error) { return captures("testdata/captures", size.captures) },
			recorded: func(t record.EventType) bool { return t != record.EventTypeApprovalDecided },
		},
		single,
		unrelated,
		redact,
		catalog,
		mix("execution", size.execution, batchSize, func(n int) []load.Span {
			a := numbered(n)
			a.Execution = "the_one_execution"
			return a.Usual(n)
		}),
		{
			name: "pending", ours: auditPipeline("1500ms", "720h"), stock: stockAudit, actions: size.pending, restart: true,
			// These are too many to hold, so they are made while they are sent.
			requests: func() (iter.Seq[load.Request], error) { return load.Batches(size.pending, batchSize, pending), nil },
			recorded: func(t record.EventType) bool { return t == record.EventTypeActionPending },
		},
	}
}

// prepared makes requests ahead of time, so that the client leaves the cores to the collector.
func prepared(actions, batch int, spans func(n int) []load.Span) func() (iter.Seq[load.Request], error) {
	return func() (iter.Seq[load.Request], error) {
		return slices.Values(slices.Collect(load.Batches(actions, batch, spans))), nil
	}
}

// numbered scatters the ids, as real ones would not arrive in a store's key order.
func numbered(n int) load.Action {
	return load.NewAction(fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, n))))
}

func usual(n int) []load.Span { return numbered(n).Usual(n) }

func pending(n int) []load.Span {
	a := numbered(n)
	return []load.Span{a.Request(), a.Policy("require_approval"), a.Pending()}
}

func withLargeArguments(n int) []load.Span {
	var text strings.Builder
	text.WriteString(`{"lines":[`)
	for line := 0; text.Len() < 64<<10; line++ {
		fmt.Fprintf(&text, `{"sku":"art_%d_%d","quantity":%d,"price":%d.95,"text":"steel bolts, zinc plated, box of 100"},`, n, line, line%40, line)
	}
	text.WriteString(`{}],"invoice":"inv_2027_00412"}`)
	a := numbered(n)
	a.Arguments = text.String()
	return a.Usual(n)
}
