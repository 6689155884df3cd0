package auditredactprocessor

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/redact"
)

const (
	// maxCachedKeys and maxCachedKeyLen bound the cache, as senders choose the keys.
	maxCachedKeys   = 4096
	maxCachedKeyLen = 256
	// smallestCard is the least integer that has as many digits as a card number.
	smallestCard = 1e13
)

// redactor rewrites telemetry in place. It serves one batch at a time.
type redactor struct {
	stripper *redact.Stripper
	rules    map[string]rule // by attribute key
	counts   [reasonCount]int64
}

func newRedactor(key *redact.Key) *redactor {
	return &redactor{stripper: redact.New(key), rules: map[string]rule{}}
}

func (r *redactor) ruleFor(key string) rule {
	how, ok := r.rules[key]
	if ok {
		return how
	}
	_, applied := r.stripper.Scrub(key)
	how = rule{treatment: treatmentOf(key), secrecy: redact.SecrecyOf(key), rename: applied != 0}
	if len(r.rules) == maxCachedKeys {
		clear(r.rules)
	}
	if len(key) <= maxCachedKeyLen {
		r.rules[strings.Clone(key)] = how
	}
	return how
}

// attributes redacts every entry, also one that hides behind another of the same key.
// inContent says that they belong to an event that carries model content.
func (r *redactor) attributes(attributes pcommon.Map, inContent bool) {
	rename := false
	for key, v := range attributes.All() {
		how := r.ruleFor(key)
		r.value(v, how.within(key, inContent), inContent)
		rename = rename || how.rename
	}
	if rename {
		r.scrubKeys(attributes)
	}
}

// scrubKeys rebuilds a map whose keys hold secrets or addresses. pdata cannot rename a key, and putting one searches
// the map, so the order is given up to stay linear.
func (r *redactor) scrubKeys(attributes pcommon.Map) {
	values, blanks := map[string]pcommon.Value{}, map[string]any{}
	for key, v := range attributes.All() {
		key = r.scrub(key)
		values[key], blanks[key] = v, nil
	}
	rebuilt := pcommon.NewMap()
	_ = rebuilt.FromRaw(blanks) // Only a value of an unknown type fails.
	for key, v := range rebuilt.All() {
		values[key].MoveTo(v)
	}
	rebuilt.MoveTo(attributes)
}

func (r *redactor) value(v pcommon.Value, how rule, inContent bool) {
	kind := v.Type()
	switch {
	case kind == pcommon.ValueTypeStr:
		if kept := r.text(v.Str(), how, inContent); kept != v.Str() {
			v.SetStr(kept)
		}
	case kind == pcommon.ValueTypeEmpty:
	case how.treatment == treatPayload, how.treatment == treatContent && !isScalar(kind):
		r.counts[reasonContent]++
		v.SetStr(r.stripper.FormatFingerprint(r.stripper.Digest(v)))
	case kind == pcommon.ValueTypeSlice:
		for i, item := range v.Slice().All() {
			if how.treatment == treatCommand && i > 0 {
				how.treatment = treatPayload
			}
			r.value(item, how, inContent)
		}
	case kind == pcommon.ValueTypeMap && !how.secrecy.Always():
		r.members(v.Map(), how, inContent)
	case kind == pcommon.ValueTypeBytes && !how.secrecy.Always():
		text := strings.ToValidUTF8(string(v.Bytes().AsRaw()), "\uFFFD")
		if kept := r.text(text, how, inContent); kept != text {
			v.SetEmptyBytes().FromRaw([]byte(kept))
		}
	case kind != pcommon.ValueTypeBool && how.secrecy.Always():
		v.SetStr(r.mask(v.AsString()))
	case kind == pcommon.ValueTypeInt && v.Int() >= smallestCard:
		if kept := r.scrub(v.AsString()); redact.IsReplacement(kept) {
			v.SetStr(kept)
		}
	}
}

// members redacts a nested map. An error's message is still one when the error is a map.
func (r *redactor) members(members pcommon.Map, outer rule, inContent bool) {
	r.attributes(members, inContent)
	if outer.treatment != treatErrorText {
		return
	}
	for key, v := range members.All() {
		if key != "type" && key != "name" && key != "code" {
			r.value(v, rule{treatment: treatErrorText}, inContent)
		}
	}
}

func isScalar(kind pcommon.ValueType) bool {
	return kind == pcommon.ValueTypeInt || kind == pcommon.ValueTypeDouble || kind == pcommon.ValueTypeBool
}

// text returns what may be passed on of a string under a rule.
func (r *redactor) text(text string, how rule, inContent bool) string {
	switch how.treatment {
	case treatPayload, treatContent:
		return r.fingerprint(text)
	case treatErrorText:
		return r.errorText(text)
	case treatStack:
		return r.stack(text)
	case treatCommand:
		program, arguments, ok := strings.Cut(text, " ")
		if strings.ContainsAny(program, `"'`) {
			return r.fingerprint(text) // A list in a string, or a quoted path.
		} else if ok {
			return r.scrub(program) + " " + r.fingerprint(arguments)
		}
	case treatScrub:
	}
	if how.secrecy.Covers(text) {
		return r.mask(text)
	}
	return r.scrub(r.embedded(text, inContent))
}

func (r *redactor) scrub(text string) string {
	kept, applied := r.stripper.Scrub(text)
	if applied&redact.AppliedMask != 0 {
		r.counts[reasonSecret]++
	}
	if applied&redact.AppliedPseudonym != 0 {
		r.counts[reasonAddress]++
	}
	return kept
}

func (r *redactor) mask(text string) string {
	if redact.IsReplacement(text) {
		return text
	}
	r.counts[reasonSecret]++
	return r.stripper.Mask(text)
}

func (r *redactor) fingerprint(text string) string {
	if text == "" || redact.IsPlaceholder(text) || redact.IsReplacement(text) {
		return text
	}
	r.counts[reasonContent]++
	return r.stripper.FingerprintText(text)
}
