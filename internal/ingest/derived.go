package ingest

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/redact"
)

// Derived is the attribute, after Prefix, that holds values of the request
// together with what they were taken from. They are one attribute so that no
// limit can part them. Its name is below that of a payload, so a collector that
// does not know it neither keeps it nor passes it on.
const Derived = "tool_call.arguments.derived"

func (d *Draft) setDerived(sent pcommon.Value) {
	var derived struct {
		Values map[string]jsontext.Value `json:"values"`
		From   jsontext.Value            `json:"from"`
	}
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if json.Unmarshal([]byte(sent.Str()), &derived, lenient) != nil || derived.From == nil {
		d.add(fact.ActionParameters, fact.FlagInvalid, "")
		return
	}
	secrets := catalog.Secrets{Wide: true}
	secrets.Add(pcommon.NewValueStr(string(derived.From)))
	for _, key := range slices.Sorted(maps.Keys(derived.Values)) {
		raw, name := derived.Values[key], strings.TrimPrefix(key, Prefix)
		v := catalog.Value{Field: attributes[name].field, Text: string(raw)}
		if parameter, ok := strings.CutPrefix(name, fact.ActionParameters.Spec().Name+"."); ok {
			v.Field, v.Name, v.Unfit = fact.ActionParameters, parameter, parameter == ""
		} else if v.Field != fact.ResourceID && v.Field != fact.Amount && v.Field != fact.Currency {
			d.noteUnknown(name)
			continue
		}
		if raw.Kind() == '"' && json.Unmarshal(raw, &v.Text, lenient) != nil {
			v.Unfit = true
		}
		if v.Secret = secrets.In(v.Text); raw.Kind() != 'n' {
			d.setRead(v)
		}
	}
}

// maskCopies masks each readable value that repeats a secret in the payloads of d, or of the span that it is an event of.
func (d *Draft) maskCopies(span *Draft) {
	for i := range d.Values {
		v := &d.Values[i]
		if v.Field != fact.ResourceID && v.Field != fact.EffectReceipt && v.Field.Spec().Kind != fact.KindParameter || v.Flags&(fact.FlagInvalid|fact.FlagOverflow) != 0 {
			continue
		}
		at := strings.Index(v.Text, fact.Separator) + 1 // after a parameter's name
		if text := v.Text[at:]; (d.content.repeatedIn(text) || span.content.repeatedIn(text)) && !redact.IsReplacement(text) {
			v.Text, v.Flags = v.Text[:at]+d.stripper.Mask(text), v.Flags|fact.FlagMasked
		}
	}
}

func (c *content) repeatedIn(text string) bool {
	for i := 0; i < len(c.values) && !c.searched; i++ {
		if c.held[i] {
			c.secrets.Add(c.values[i])
		}
	}
	c.searched = true
	return c.secrets.In(text)
}
