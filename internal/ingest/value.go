package ingest

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// maxExact is the highest integer that a double, and so JSON, holds for certain.
const maxExact = 1<<53 - 1

// set reads one value in any of the forms that people send.
func (d *Draft) set(field fact.Field, value pcommon.Value, flags fact.Flag) {
	if value.Type() == pcommon.ValueTypeEmpty {
		return
	}
	switch field.Spec().Kind {
	case fact.KindSecret:
		d.hold(field, value)
		fingerprint := d.stripper.Fingerprint(d.stripper.Digest(value))
		d.add(field, flags|fact.FlagFingerprint, string(fingerprint[:]))
	case fact.KindList:
		d.setList(field, value, flags)
	case fact.KindParameter:
		d.setParameters(field, value, flags)
	default:
		text, ok := scalar(value)
		if value.Type() == pcommon.ValueTypeBool && field.Spec().Kind == fact.KindBool {
			text, ok = value.AsString(), true
		}
		if !ok {
			d.add(field, flags|fact.FlagInvalid, "")
			return
		}
		d.setText(field, text, flags)
	}
}

func (d *Draft) add(field fact.Field, flags fact.Flag, text string) {
	d.Values = append(d.Values, fact.Value{Field: field, Flags: flags, Text: text})
}

// scalar returns a string, or a number that is known to its last digit, as text.
func scalar(value pcommon.Value) (string, bool) {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		return value.Str(), true
	case pcommon.ValueTypeInt:
		return strconv.FormatInt(value.Int(), 10), true
	case pcommon.ValueTypeDouble:
		return strconv.FormatFloat(value.Double(), 'f', -1, 64), math.Abs(value.Double()) <= maxExact
	default:
		return "", false
	}
}

func (d *Draft) setText(field fact.Field, sent string, flags fact.Flag) {
	trimmed := strings.TrimSpace(sent)
	if trimmed == "" {
		return
	}
	spec := field.Spec()
	if spec.Kind != fact.KindText && spec.Kind != fact.KindID {
		text := d.normalise(field, trimmed)
		if text == "" {
			flags |= fact.FlagInvalid
		}
		d.add(field, flags, text)
		return
	}
	text, applied := d.stripper.Text(sent)
	switch id := d.id(field); {
	case spec.Kind == fact.KindText:
		d.add(field, flags|flagsOf(applied), text)
	case *id != "" && *id != text: // the key came twice
		d.add(field, flags|fact.FlagInvalid, "")
	default:
		if *id = text; applied != 0 {
			d.idFlags[field] = flagsOf(applied)
			d.add(field, flags|flagsOf(applied), "")
		}
	}
}

// normalise returns the one form of a typed value, or "" if it does not fit.
func (d *Draft) normalise(field fact.Field, text string) string {
	switch spec := field.Spec(); spec.Kind {
	case fact.KindEnum:
		if field == fact.PolicyDecision && oneOf(text, "deny") != "" {
			return string(record.PolicyDecisionBlock)
		}
		return oneOf(text, spec.Enum...)
	case fact.KindBool:
		return oneOf(text, "true", "false")
	case fact.KindCount:
		if n, err := strconv.ParseUint(text, 10, 64); err == nil && n <= math.MaxInt32 {
			return strconv.FormatUint(n, 10)
		}
	case fact.KindTime:
		t, err := time.Parse(time.RFC3339Nano, strings.Replace(strings.ToUpper(text), " ", "T", 1))
		if year := t.UTC().Year(); err == nil && year >= 0 && year <= 9999 {
			return record.Time(t)
		}
	case fact.KindDecimal:
		// A card number is a decimal number too.
		if _, applied := d.stripper.Text(text); applied == 0 && (&record.Amount{Value: text}).Valid() {
			return text
		}
	case fact.KindCurrency:
		if code := strings.ToUpper(text); len(text) == len(code) && (&record.Amount{Currency: code}).Valid() {
			return code
		}
	case fact.KindDigest:
		if digest, ok := parseDigest(text); ok {
			return string(digest[:])
		}
	default:
	}
	return ""
}

// oneOf returns the name that text spells in any ASCII letter case, or "".
func oneOf(text string, names ...string) string {
	i := slices.IndexFunc(names, func(name string) bool { return len(name) == len(text) && strings.EqualFold(name, text) })
	if i < 0 {
		return ""
	}
	return names[i]
}

func parseDigest(text string) (digest [32]byte, ok bool) {
	const prefix = "sha256:"
	if len(text) != len(prefix)+2*len(digest) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return digest, false
	}
	_, err := hex.Decode(digest[:], []byte(text[len(prefix):]))
	return digest, err == nil
}

// setOwnDigest keeps a producer's digest as sent, beside the fingerprint that
// lets it be compared with a value that was sent whole.
func (d *Draft) setOwnDigest(field fact.Field, value pcommon.Value) {
	text := strings.TrimSpace(value.Str())
	if digest, ok := parseDigest(text); ok {
		fingerprint := d.stripper.Fingerprint(digest)
		d.add(field, 0, string(fingerprint[:])+string(digest[:]))
	} else if strings.TrimSpace(value.AsString()) != "" {
		d.add(field, fact.FlagInvalid, "")
	}
}

func flagsOf(applied redact.Applied) (flags fact.Flag) {
	if applied&redact.AppliedMask != 0 {
		flags |= fact.FlagMasked
	}
	if applied&redact.AppliedPseudonym != 0 {
		flags |= fact.FlagPseudonym
	}
	if applied&redact.AppliedFingerprint != 0 {
		flags |= fact.FlagFingerprint
	}
	return flags
}
