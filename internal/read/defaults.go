package read

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/strip"
)

// Defaults reads the operator's defaults, by attribute name, into a fact. They
// are stripped like any other value.
func Defaults(key *strip.Key, defaults map[string]string) (*fact.Fact, error) {
	d := Draft{stripper: strip.New(key)}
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
