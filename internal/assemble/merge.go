package assemble

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// rank is the precedence of a value's source. The lowest wins.
type rank uint16

// merger settles on one value for each field, out of those it is offered.
type merger struct {
	b      *builder
	values [fact.FieldCount]*fact.Value
	ranks  [fact.FieldCount]rank
	// disputed marks fields for which sources of the winning rank differ.
	disputed [fact.FieldCount]bool
	named    map[namedKey]rankedValue
	lists    []rankedValue // that join the one in values
}

type namedKey struct {
	group fact.Field
	name  string
}

type rankedValue struct {
	value *fact.Value
	rank  rank
}

// offer keeps v if no better source has spoken. Of equals the first stays,
// except that lists are joined and a legal hold outweighs its absence.
func (s *merger) offer(v *fact.Value, r rank) {
	held, spec := s.values[v.Field], v.Field.Spec()
	switch {
	case spec.Kind == fact.KindParameter:
		s.offerNamed(v, r)
	case held == nil || r < s.ranks[v.Field]:
		s.values[v.Field], s.ranks[v.Field], s.disputed[v.Field] = v, r, false
	case r > s.ranks[v.Field] || sameValue(held, v):
	case spec.Kind == fact.KindList:
		s.lists = append(s.lists, rankedValue{v, r})
	default:
		if s.disputed[v.Field] = true; isHold(v) {
			s.values[v.Field] = v
		}
	}
}

// offerAll offers a fact's own values in the given roles. Inferred values rank
// below every stated one.
func (s *merger) offerAll(f *fact.Fact, roles fact.Role, r rank) {
	for i := range f.Values {
		if v := &f.Values[i]; v.Usable() && v.Field.Spec().Role&roles != 0 {
			s.offer(v, r+inferredPenalty(v))
		}
	}
}

func inferredPenalty(v *fact.Value) rank {
	if v.Flags&fact.FlagInferred != 0 {
		return rankInferred
	}
	return 0
}

func sameValue(a, b *fact.Value) bool {
	if a.Field.Spec().Kind == fact.KindSecret {
		return fingerprint(a.Text) == fingerprint(b.Text)
	}
	return a.Text == b.Text
}

// fingerprint returns the part of a KindSecret value by which it is compared.
func fingerprint(text string) string { return text[:min(len(text), 32)] }

func (s *merger) offerNamed(v *fact.Value, r rank) {
	name, _, _ := strings.Cut(v.Text, fact.Separator)
	key := namedKey{v.Field, name}
	if held, ok := s.named[key]; ok && r >= held.rank {
		if r == held.rank && held.value.Text != v.Text {
			s.dispute(v, v.Field.Spec().Path+"."+name)
		}
		return
	}
	if s.named == nil {
		s.named = map[namedKey]rankedValue{}
	}
	s.named[key] = rankedValue{v, r}
}

func (s *merger) dispute(v *fact.Value, path string) {
	if v.Field.Spec().Soft || v.Flags&fact.FlagInferred != 0 {
		s.b.find(record.FindingCodeValuesDiffer, path)
	} else {
		s.b.find(record.FindingCodeConflictingEvidence, path)
	}
}

// raw returns the settled text of a field without putting it on record.
func (s *merger) raw(field fact.Field) string {
	if v := s.values[field]; v != nil {
		return v.Text
	}
	return ""
}

// text returns the settled value in the record's form, and notes what was
// stripped from it and whether it is disputed.
func (s *merger) text(field fact.Field) string {
	v := s.values[field]
	if v == nil {
		return ""
	}
	if s.disputed[field] {
		switch s.ranks[field] % rankInferred {
		case rankResource: // each service has its own, so that is no conflict
			if field != fact.WorkloadID && field != fact.WorkloadType {
				s.b.find(record.FindingCodeValuesDiffer, field.Spec().Path)
			}
		case rankSibling: // nothing says which of them speaks for this action
			if !isHold(v) {
				return ""
			}
			s.dispute(v, field.Spec().Path)
		default:
			s.dispute(v, field.Spec().Path)
		}
	}
	s.noteDefault(field, field)
	return s.b.text(v)
}

// noteDefault lists a field as defaulted if the defaults supplied the one that gave its value.
func (s *merger) noteDefault(field, from fact.Field) {
	if s.values[from] != nil && s.ranks[from] >= rankDefault {
		s.b.defaulted = append(s.b.defaulted, field.Spec().Path)
	}
}

func (b *builder) text(v *fact.Value) string {
	b.use(v)
	prefix, digest := "sha256:", v.Text
	switch kind := v.Field.Spec().Kind; {
	case kind == fact.KindSecret && len(digest) > len(fingerprint(digest)):
		digest = digest[len(fingerprint(digest)):]
	case kind == fact.KindSecret:
		prefix = "hmac-sha256:"
	case kind != fact.KindDigest:
		return v.Text
	}
	var space [80]byte
	return string(hex.AppendEncode(append(space[:0], prefix...), []byte(digest)))
}

// field returns one fact's own value of a field in the record's form.
func (b *builder) field(f *fact.Fact, field fact.Field) string {
	if v := f.Find(field); v != nil {
		return b.text(v)
	}
	return ""
}

// list returns the items of a field's lists, joined.
func (s *merger) list(field fact.Field) []string {
	if s.values[field] == nil {
		return nil
	}
	items, seen := fact.Items(s.text(field)), map[string]bool{}
	first := len(items)
	for _, more := range s.lists {
		if more.value.Field == field && more.rank == s.ranks[field] {
			items = append(items, fact.Items(s.b.text(more.value))...)
		}
	}
	if len(items) > first {
		items = slices.DeleteFunc(items, func(item string) bool {
			repeat := seen[item]
			seen[item] = true
			return repeat
		})
	}
	if len(items) > fact.MaxListItems {
		s.b.exceeded(field.Spec().Path, len(items))
		return nil
	}
	return items
}

func (s *merger) boolean(field fact.Field) *bool {
	if text := s.text(field); text != "" {
		return new(text == "true")
	}
	return nil
}

// maxParameterBytes bounds the parameters of one event, which could otherwise
// make it too large for the ledger.
const maxParameterBytes = 1 << 20

func (s *merger) parameters(group fact.Field) map[string]string {
	if s.named == nil {
		return nil
	}
	var names []string
	for key := range maps.Keys(s.named) {
		if key.group == group {
			names = append(names, key.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if slices.Sort(names); len(names) > fact.MaxParameters {
		s.b.exceeded(group.Spec().Path, len(names))
		names = names[:fact.MaxParameters]
	}
	parameters := make(map[string]string, len(names))
	for _, name := range names {
		v := s.named[namedKey{group, name}].value
		if s.b.parameterBytes += len(v.Text); s.b.parameterBytes > maxParameterBytes {
			s.b.find(record.FindingCodeLimitExceeded, group.Spec().Path)
			break
		}
		parameters[name] = v.Text[len(name)+len(fact.Separator):]
		if v.Flags&strippedFlags != 0 {
			s.b.redact(group.Spec().Path+"."+name, v.Flags)
		}
	}
	return parameters
}
