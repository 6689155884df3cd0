package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// DefaultsConfig holds values by attribute name, for actions whose spans lack them.
type DefaultsConfig map[string]string

// Unmarshal takes names written with dots or nested, and values that YAML
// reads as booleans or whole numbers.
func (d *DefaultsConfig) Unmarshal(conf *confmap.Conf) error {
	*d = DefaultsConfig{}
	for _, key := range conf.AllKeys() {
		name := strings.ReplaceAll(key, confmap.KeyDelimiter, ".")
		switch value := conf.Get(key).(type) {
		case nil:
		case string, bool, int:
			(*d)[name] = fmt.Sprint(value)
		default: // 2.10 would become 2.1
			return fmt.Errorf("%s must be text: put its value in quotes", name)
		}
	}
	return nil
}

// Defaults reads the operator's defaults, by attribute name, into a fact. They
// are stripped like any other value.
func Defaults(key *redact.Key, defaults map[string]string) (*fact.Fact, error) {
	d := Draft{stripper: redact.New(key)}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		a, known := attributes[strings.TrimPrefix(name, Prefix)]
		spec := a.field.Spec()
		switch {
		case !known:
			return nil, fmt.Errorf("%q is not an attribute name", name)
		case !spec.Shared && a.field != fact.Organization:
			return nil, fmt.Errorf("%s can have no default: only a span of the action can supply it", name)
		}
		d.setText(a.field, defaults[name], 0)
		if n := len(d.Values); n > 0 && d.Values[n-1].Flags&fact.FlagInvalid != 0 {
			return nil, fmt.Errorf("%s must be %s", name, expected(spec))
		}
	}
	return &d.Fact, nil
}

func expected(spec *fact.Spec) string {
	switch spec.Kind {
	case fact.KindEnum:
		return "one of " + strings.Join(spec.Enum, ", ")
	case fact.KindBool:
		return "true or false"
	case fact.KindDigest:
		return "sha256: and 64 hex digits"
	default:
		return "given once"
	}
}
