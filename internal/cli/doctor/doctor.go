// Package doctor finds what voids Spanseal's guarantees in a Collector's
// configuration: in one that records, or in one that forwards to it.
package doctor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// Finding is one thing that voids a guarantee.
type Finding struct {
	// Where is the component, as the configuration names it.
	Where, Problem, Mend string
	// Fatal says that the Spanseal distribution does not start with it.
	Fatal bool
}

// AllowOption is the option of audit_event that lets a collector start with fatal findings.
const AllowOption = "allow_loss_in_front"

// ErrNothingToExamine means that a configuration neither records nor forwards.
var ErrNothingToExamine = errors.New("no pipeline has audit_event, or an exporter that could forward to it")

type examination struct {
	config
	findings []Finding
	// forwards reports whether an exporter of a pipeline leads to Spanseal.
	forwards func(pipeline, id string) bool
	// followed holds the pipelines whose front has been examined.
	followed map[string]bool
}

// Examine returns the findings, in the order of the pipelines' names. Forwarders are the
// exporters that lead to Spanseal. If none is given and nothing records here, all that could are taken.
func Examine(conf *confmap.Conf, forwarders []string) ([]Finding, error) {
	c, err := read(conf)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(c.pipelines))
	guess := len(forwarders) == 0 && !slices.ContainsFunc(names, c.records)
	e := &examination{config: c, forwards: func(pipeline, id string) bool {
		return slices.Contains(forwarders, id) || guess && mayForward(pipeline, id) && !c.feeds(pipeline)
	}}
	unused := slices.Clone(forwarders)
	for _, name := range names {
		p := c.pipelines[name]
		if at := slices.IndexFunc(p.Processors, is("auditevent")); at >= 0 {
			e.followed = map[string]bool{}
			e.front(name, at, c.option("processors", p.Processors[at], AllowOption) != "true")
			e.recorder(name, p.Processors[at])
		}
		if c.feeds(name) {
			e.followed = map[string]bool{}
			e.feed(name)
		}
		for _, id := range p.Exporters {
			if e.forwards(name, id) {
				unused, e.followed = slices.DeleteFunc(unused, func(other string) bool { return other == id }), map[string]bool{}
				e.front(name, len(p.Processors), false)
				e.forwarder(id)
			}
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("no pipeline has the exporter %q", unused[0])
	}
	if e.followed == nil {
		return nil, ErrNothingToExamine
	}
	return e.findings, nil
}

func is(componentType string) func(id string) bool {
	return func(id string) bool { return typeOf(id) == componentType }
}

func (e *examination) add(f Finding) {
	if !slices.Contains(e.findings, f) {
		e.findings = append(e.findings, f)
	}
}

// front examines all that evidence passes before the processor at end of a pipeline,
// in the pipelines that connectors join to it too.
func (e *examination) front(name string, end int, fatal bool) {
	if e.followed[name] {
		return
	}
	e.followed[name] = true
	p := e.pipelines[name]
	for _, id := range p.Processors[:end] {
		if f, ok := inFront[typeOf(id)]; ok {
			f.Where, f.Fatal = fmt.Sprintf("processor %s in pipeline %s", id, name), f.Fatal && fatal
			e.add(f)
		}
	}
	for _, id := range p.Receivers {
		e.siblings(name, id)
		if !e.has("connectors", id) {
			e.receiver(id)
			continue
		}
		for _, earlier := range slices.Sorted(maps.Keys(e.pipelines)) {
			if from := e.pipelines[earlier]; slices.Contains(from.Exporters, id) {
				e.front(earlier, len(from.Processors), fatal)
			}
		}
	}
}

// Refusal returns an error for the fatal findings, if there are any.
func Refusal(findings []Finding) error {
	var lines []string
	for _, f := range findings {
		if f.Fatal {
			lines = append(lines, fmt.Sprintf("%s comes before audit_event. %s %s", f.Where, f.Problem, f.Mend))
		}
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%s If you accept the loss of evidence, set %s: true in audit_event", strings.Join(lines, " "), AllowOption)
}
