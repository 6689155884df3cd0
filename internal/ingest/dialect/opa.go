package dialect

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// opaSpan reads the span of a decision. It has no verdict and no input, so
// only its path can show that it is about an agent.
func (t *Translator) opaSpan(a attributes) {
	_, path, _ := strings.Cut(a.text("url.path", "http.target"), "/data/")
	if path, _, _ = strings.Cut(path, "?"); t.config.OPA.covers(path) {
		r := t.add(KindOwn)
		r.Stated = true
		r.set(fact.DecisionID, a.text("opa.decision_id"))
	}
}

func (c *OPAConfig) covers(path string) bool {
	return slices.ContainsFunc(c.Paths, func(covered string) bool { return opaPath(covered) == opaPath(path) })
}

func opaPath(path string) string { return strings.Trim(path, "/") }

// opaLog reads an entry of the decision log, as a line of JSON or as a map.
func (t *Translator) opaLog(body pcommon.Value) {
	config := &t.config.OPA
	entry := opaEntry(body)
	if entry["labels"] == nil || entry["timestamp"] == nil {
		return
	}
	input, path := objectOf(entry["input"]), entry.text("path")
	call, execution := scalarOf(entry.at(config.CallID)), scalarOf(input["execution_id"])
	if !config.covers(path) && (len(config.Paths) > 0 || call == "" && execution == "") {
		return
	}
	r := t.add(KindOwn)
	r.Stated, r.End = true, timestamp(entry.text("timestamp"))
	decodeID(r.TraceID[:], entry.text("trace_id"))
	decodeID(r.SpanID[:], entry.text("span_id"))
	r.Marks = fact.MarkTraceDecision
	r.set(fact.ExecutionID, execution)
	r.set(fact.DecisionID, entry.text("decision_id"))
	r.set(fact.CallID, call)
	r.set(fact.PolicyID, opaPath(path))
	opaRevision(r, objectOf(entry["bundles"]))
	opaResult(r, entry, config.Verdict)
}

func opaEntry(body pcommon.Value) object {
	if body.Type() == pcommon.ValueTypeMap {
		if _, ok := body.Map().Get("decision_id"); ok {
			return objectOf(body.AsString())
		}
	} else if line := body.Str(); strings.Contains(line, `"decision_id"`) && strings.Contains(line, `"labels"`) {
		return objectOf(line)
	}
	return nil
}

// opaRevision names every bundle if there are several, as the entry does not say which decided.
func opaRevision(r *Reading, bundles object) {
	var revisions []string
	for _, name := range slices.Sorted(maps.Keys(bundles)) {
		revision := objectOf(bundles[name]).text("revision")
		if revision != "" && len(bundles) > 1 {
			revision = name + "=" + revision
		}
		if revision != "" {
			revisions = append(revisions, revision)
		}
	}
	version := strings.Join(revisions, ",")
	if r.set(fact.PolicyVersion, version); strings.HasPrefix(version, "sha256:") {
		r.set(fact.PolicyDigest, version)
	}
}

func opaResult(r *Reading, entry object, place string) {
	switch verdict := entry.at(place); verdict.Kind() {
	case 't':
		r.set(fact.PolicyDecision, string(record.PolicyDecisionAllow))
	case 'f':
		r.set(fact.PolicyDecision, string(record.PolicyDecisionBlock))
	default: // what is no decision becomes a finding, and is not kept
		r.set(fact.PolicyDecision, unquote(verdict))
	}
	result := objectOf(entry["result"])
	r.setCodes(fact.MatchedRules, result["matched_rule_ids"])
	r.setCodes(fact.ReasonCodes, result["reason_codes"])
	// What OPA has masked is not the input that it decided on.
	if digest := result.text("inputs_digest"); digest != "" {
		r.Values = append(r.Values, Value{Field: fact.PolicyInputs, Text: digest, Digest: true})
	} else if !strings.Contains(entry.text("erased")+entry.text("masked"), `"/input`) {
		r.set(fact.PolicyInputs, string(entry["input"]))
	}
}

// setCodes takes a list of codes, but no messages, which may quote the input.
func (r *Reading) setCodes(field fact.Field, list jsontext.Value) {
	if codes, ok := decode[[]string](list); ok && !slices.ContainsFunc(codes, func(code string) bool { return !isName(code) }) {
		r.set(field, unquote(list))
	}
}

// scalarOf returns a string or a number as text.
func scalarOf(value jsontext.Value) string {
	if kind := value.Kind(); kind != '"' && kind != '0' {
		return ""
	}
	return unquote(value)
}

// decodeID leaves id as it is unless text is all of it in hex.
func decodeID(id []byte, text string) {
	if decoded, err := hex.DecodeString(text); err == nil && len(decoded) == len(id) {
		copy(id, decoded)
	}
}
