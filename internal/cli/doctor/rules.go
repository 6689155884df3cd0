package doctor

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const ownPipeline = "Move it to a pipeline that only leads to your tracing back end."

var (
	holds   = Finding{Problem: "It answers clients while their spans are only in memory, so a crash or a refusal loses them.", Mend: ownPipeline, Fatal: true}
	samples = Finding{Problem: "It drops spans, so actions go unrecorded or lack parts.", Mend: ownPipeline, Fatal: true}
)

// inFront holds what is wrong with a processor that evidence passes, by its type.
var inFront = map[string]Finding{
	"batch": holds, "groupbytrace": holds, "logdedup": holds,
	"probabilisticsampler": samples, "tailsampling": samples,
	"filter":      {Problem: "The spans that it drops are not recorded.", Mend: "Check that it matches no span of an agent. " + ownPipeline},
	"auditredact": {Problem: "It rewrites the arguments that audit_event fingerprints and compares.", Mend: ownPipeline},
	"redaction":   {Problem: "It removes or rewrites attributes that audit_event reads.", Mend: ownPipeline},
	"memorylimiter": {
		Problem: "While it refuses requests, actions that wait for them are recorded as incomplete.",
		Mend:    "Leave it out: audit_event bounds its own memory, and a forwarder without a queue holds little.",
	},
}

func (e *examination) receiver(id string) {
	if !slices.Contains([]string{"kafka", "pulsar", "googlecloudpubsub", "azureeventhub", "solace"}, typeOf(id)) {
		return
	}
	f := Finding{
		Where:   "receiver " + id,
		Problem: "A queue keeps spans on its disks before their secrets are stripped, and clients hear its answer, not Spanseal's.",
		Mend:    "Send agents' spans straight to an OTLP receiver.",
	}
	if typeOf(id) == "kafka" && e.option("receivers", id, "message_marking", "after") != "true" {
		f.Problem += " This one also marks each message as done before it is kept."
		f.Mend += " If you keep Kafka, set message_marking.after: true and error_backoff.enabled: true."
	}
	e.add(f)
}

// siblings examines the other pipelines that a receiver feeds. Its clients wait for all of them, and hear their errors.
func (e *examination) siblings(name, receiver string) {
	for _, other := range slices.Sorted(maps.Keys(e.pipelines)) {
		p := e.pipelines[other]
		if other == name || signalOf(other) != signalOf(name) || !slices.Contains(p.Receivers, receiver) ||
			e.records(other) || slices.ContainsFunc(p.Exporters, func(id string) bool { return e.forwards(other, id) }) {
			continue
		}
		apart := slices.IndexFunc(p.Processors, func(id string) bool { return e.option("processors", id, "best_effort") == "true" })
		if apart < 0 || slices.ContainsFunc(p.Processors[:apart], is("memorylimiter")) {
			e.add(Finding{
				Where:   fmt.Sprintf("pipeline %s on receiver %s", other, receiver),
				Problem: "It shares the receiver with audit, so its delays and errors reach clients, who may then give up on spans.",
				Mend:    "Give it an audit_redact with best_effort: true and no memory_limiter before that, or a receiver of its own.",
			})
		}
	}
}

// mayForward reports whether an exporter could lead to another Collector.
func mayForward(pipeline, id string) bool {
	return signalOf(pipeline) != "metrics" && slices.Contains([]string{"otlp", "otlpgrpc", "otlphttp", "loadbalancing", "kafka"}, typeOf(id))
}

func (e *examination) forwarder(id string) {
	queues := [][]string{{"exporters", id, "sending_queue"}}
	if typeOf(id) == "loadbalancing" {
		queues = append(queues, []string{"exporters", id, "protocol", "otlp", "sending_queue"})
	}
	for _, queue := range queues {
		option := func(name string) string { return e.option(append(slices.Clip(queue), name)...) }
		f := Finding{Where: "exporter " + id, Mend: "Set " + strings.Join(queue[2:], ".") + ".enabled: false."}
		switch {
		case option("enabled") == "false":
			continue
		case option("storage") != "":
			f.Problem = "Its queue answers clients before Spanseal has their spans, and writes them to a disk with their secrets."
		case option("wait_for_result") != "true":
			f.Problem = "Its queue, which is on by default, answers clients before Spanseal has their spans. A crash or a long outage loses them."
		default:
			continue
		}
		e.add(f)
	}
}

// feed examines a pipeline that takes records from a ledger.
func (e *examination) feed(name string) {
	const problem = "It accepts records that are only in memory, so the feed moves on and a crash or a long outage drops them."
	p := e.pipelines[name]
	if at := slices.IndexFunc(p.Processors, is("batch")); at >= 0 {
		e.add(Finding{Where: fmt.Sprintf("processor %s in pipeline %s", p.Processors[at], name), Problem: problem, Mend: "Leave it out: the receiver sends batches."})
	}
	for _, id := range p.Exporters {
		queue := func(option string) string { return e.option("exporters", id, "sending_queue", option) }
		queueless := slices.Contains([]string{"debug", "file", "nop"}, typeOf(id)) || e.has("connectors", id)
		if !queueless && queue("enabled") != "false" && queue("wait_for_result") != "true" && queue("storage") == "" {
			e.add(Finding{Where: "the queue of exporter " + id, Problem: problem, Mend: "Set sending_queue.enabled: false. The ledger is the queue."})
		}
	}
}

// recorder examines an audit_event and the ledgers of its pipeline.
func (e *examination) recorder(name, processor string) {
	if e.option("processors", processor, "senders", "policy") == "" && e.option("processors", processor, "senders", "approval") == "" {
		e.add(Finding{
			Where:   "processor " + processor,
			Problem: "It names no senders, so anyone who can reach it can report an approval, and every decision is recorded as self-reported.",
			Mend:    "Have the receiver authenticate its clients, and set senders.policy and senders.approval.",
		})
	}
	p := e.pipelines[name]
	if !slices.ContainsFunc(p.Exporters, func(id string) bool { return typeOf(id) == "auditledger" || e.has("connectors", id) }) {
		e.add(Finding{Where: "pipeline " + name, Problem: "It has no audit_ledger, so nothing is signed.", Mend: "Add audit_ledger to its exporters."})
	}
	for _, id := range p.Exporters {
		if typeOf(id) == "auditledger" {
			e.anchors(id)
		}
	}
}

func (e *examination) anchors(id string) {
	ledger := func(name ...string) string { return e.option(append([]string{"exporters", id}, name...)...) }
	anchors := func(name ...string) string { return ledger(append([]string{"anchors"}, name...)...) }
	parent := func(dir string) string { return path.Dir(path.Clean(dir)) }
	f := Finding{Where: "exporter " + id, Mend: "Put the anchors where this host cannot rewrite them, such as a bucket with Object Lock in another account."}
	switch dir, bucket := anchors("directory"), anchors("s3", "bucket"); {
	case dir == "" && bucket == "":
		f.Problem = "It writes no anchors, so nothing shows a ledger that was cut or rewritten with its key."
	case dir != "" && ledger("directory") != "" && parent(dir) == parent(ledger("directory")),
		bucket != "" && bucket == ledger("s3", "bucket") && anchors("s3", "endpoint") == ledger("s3", "endpoint"):
		f.Problem = "Its anchors lie beside the ledger, so whoever can cut or rewrite one can do the same to the other."
	default:
		return
	}
	e.add(f)
}
