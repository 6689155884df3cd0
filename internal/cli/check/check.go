// Package check shows what audit_event would make of telemetry in files. It
// runs the processor's own reading and assembly, with no state and no ledger.
package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// Checker collects facts from any number of files. It holds only the facts, so
// its memory grows with the evidence in them and not with their size.
type Checker struct {
	reader   *ingest.Reader
	settings assemble.Settings
	stored   []byte
	unread   *ingest.Unread
	// Spans and Logs count what was read.
	Spans, Logs int
}

// New returns a Checker that strips under key.
func New(config Config, key *redact.Key) (*Checker, error) {
	defaults, err := ingest.Defaults(key, config.Defaults)
	if err != nil {
		return nil, fmt.Errorf("defaults: %w", err)
	}
	agents, err := ingest.Agents(key, config.Agents)
	if err != nil {
		return nil, fmt.Errorf("agents: %w", err)
	}
	tools, err := catalog.New(config.Tools)
	if err != nil {
		return nil, fmt.Errorf("tools: %w", err)
	}
	unread := new(ingest.Unread)
	return &Checker{
		unread: unread,
		reader: ingest.NewReader(ingest.Settings{
			Key: key, Organization: defaults.Organization, Unread: unread, Dialects: &config.Dialects, Catalog: tools, Survey: config.Survey,
		}),
		settings: assemble.Settings{
			Defaults: defaults, Agents: agents, Skew: config.ClockSkew, Fingerprint: record.Fingerprinting{Method: redact.Method, KeyID: key.ID()},
		},
	}, nil
}

func (c *Checker) addTraces(traces ptrace.Traces) {
	c.Spans += traces.SpanCount()
	c.reader.Traces(traces, ingest.Origin{}, c.keep)
}

func (c *Checker) addLogs(logs plog.Logs) {
	c.Logs += logs.LogRecordCount()
	c.reader.Logs(logs, ingest.Origin{}, c.keep)
}

func (c *Checker) keep(f *fact.Fact) { c.stored = f.Append(c.stored) }

// Split is an execution whose spans are in several organizations, and so are not joined.
type Split struct {
	ExecutionID string `json:"execution_id"`
	// Organizations has "" for spans that name none.
	Organizations []string `json:"organizations"`
}

// Assemble calls each with the event of every action, earliest first, and
// returns the executions that are split.
func (c *Checker) Assemble(each func(*record.Event)) ([]Split, error) {
	return c.assemble(func(_ assemble.Action, e *record.Event) { each(e) })
}

func (c *Checker) assemble(each func(assemble.Action, *record.Event)) ([]Split, error) {
	all, err := fact.Decode(c.stored)
	if err != nil {
		return nil, err
	}
	var facts []*fact.Fact
	var context assemble.Contexts
	for i := range all {
		if f := &all[i]; f.IsContext() {
			context.Add(f)
		} else {
			facts = append(facts, f)
		}
	}
	actions := c.settings.Group(facts)
	slices.SortStableFunc(actions, func(x, y assemble.Action) int { return cmp.Compare(x.Members[0].Start, y.Members[0].Start) })
	for _, a := range actions {
		event := c.settings.Action(a, a.Context(&context))
		each(a, &event)
	}
	return splits(all), nil
}

func splits(facts []fact.Fact) []Split {
	first, others := map[string]string{}, map[string]map[string]bool{}
	for i := range facts {
		f := &facts[i]
		switch known, seen := first[f.Execution]; {
		case !seen:
			first[f.Execution] = f.Organization
		case known == f.Organization || f.Execution == "":
		case others[f.Execution] == nil:
			others[f.Execution] = map[string]bool{known: true, f.Organization: true}
		default:
			others[f.Execution][f.Organization] = true
		}
	}
	var found []Split
	for execution, organizations := range others {
		found = append(found, Split{execution, slices.Sorted(maps.Keys(organizations))})
	}
	slices.SortFunc(found, func(x, y Split) int { return strings.Compare(x.ExecutionID, y.ExecutionID) })
	return found
}
