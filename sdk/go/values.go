package spanseal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/spanseal/spanseal/sdk/go/attr"
)

// Two values of maxText fit any request that the shipped collector takes.
const maxText = 8 << 20

// texts are attributes. An empty one is not sent.
type texts map[string]string

func (t texts) with(more texts) texts {
	all := texts{}
	maps.Copy(all, t)
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// ids returns those that name an action.
func (t texts) ids() texts {
	return texts{attr.ExecutionID: t[attr.ExecutionID], attr.DecisionID: t[attr.DecisionID], attr.ScopeOrganizationRef: t[attr.ScopeOrganizationRef]}
}

// derivedFrom sends the values that may have been taken from the arguments
// together with those, so that the collector can mask any that repeats a secret.
func (t texts) derivedFrom(arguments []byte) texts {
	values := texts{}
	for name, value := range t {
		if name == attr.RequestedActionResourceID || name == attr.RequestedActionAmountValue || name == attr.RequestedActionAmountCurrency ||
			strings.HasPrefix(name, attr.RequestedActionParameters) {
			values[name] = value
			delete(t, name)
		}
	}
	if len(values) > 0 {
		encoded, _ := json.Marshal(values) // strings cannot fail
		t[attr.ToolCallArgumentsDerived] = fmt.Sprintf(`{"values":%s,"from":%s}`, encoded, arguments)
	}
	return t
}

func (t texts) attributes() (all []attribute.KeyValue) {
	for name, value := range t {
		if value != "" {
			all = append(all, attribute.String(name, strings.ToValidUTF8(value, "\uFFFD")))
		}
	}
	return all
}

// evidence returns text as it is and anything else as JSON. It comes after a
// call, so it never fails: the record lists what it leaves out as missing.
func evidence(name string, value any) []attribute.KeyValue {
	text, ok := value.(string)
	if !ok {
		encoded, err := json.Marshal(value)
		text, ok = string(encoded), err == nil
	}
	if !ok || len(text) > maxText {
		return nil
	}
	return []attribute.KeyValue{attribute.String(name, strings.ToValidUTF8(text, "\uFFFD"))}
}

// sameJSON ignores spacing and the order of keys, which a database may change.
func sameJSON(x, y []byte) bool {
	var values [2]any
	for i, text := range [][]byte{x, y} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}
