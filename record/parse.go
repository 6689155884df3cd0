package record

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

// The reasons why Parse refuses a record.
var (
	ErrMalformed          = errors.New("malformed record")
	ErrUnsupportedVersion = errors.New("unsupported schema version")
	ErrSchemaInvalid      = errors.New("record does not satisfy the schema")
)

// Parse reads one record in any JSON layout and checks it against the schema.
// It refuses unknown, duplicate and case-variant keys and broken Unicode. It
// also returns the hash of what the record's signature should cover; whether
// the record's own hash and signature agree with it is for the caller to check.
//
// With ErrSchemaInvalid, the record holds what could be read, for reporting.
func Parse(text []byte) (*Record, Hash, error) {
	r := new(Record)
	if parts, ok := decodeAll(text, r.decode); ok && r.Valid() {
		var signed Hash
		parts.sum(sha256.New(), &signed)
		return r, signed, nil
	}
	return ParseWithLibraries(text)
}

// DecodeEvent is the inverse of Event.AppendJSON. It does not check the event against the schema.
func DecodeEvent(text []byte) (e Event, err error) {
	if _, ok := decodeAll(text, e.decode); !ok {
		e = Event{}
		err = json.Unmarshal(text, &e)
	}
	return e, err
}

var compiledSchema = sync.OnceValue(func() *jsonschema.Schema {
	return jsonschema.MustCompileString("urn:spanseal:record:1.1.0", Schema)
})

// ParseWithLibraries is Parse without the generated code. The writer's comes from the
// same generator, so Parse would agree with a fault in it. It is slower.
func ParseWithLibraries(text []byte) (*Record, Hash, error) {
	var doc map[string]any
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, Hash{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if version, ok := doc["schema_version"].(string); ok && !slices.Contains(readable, version) {
		return nil, Hash{}, fmt.Errorf("%w %.40q: this release reads %s", ErrUnsupportedVersion, version, strings.Join(readable, " and "))
	}
	canonical, err := jcs.Transform(bytes.TrimSpace(text))
	if err != nil {
		return nil, Hash{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	r := new(Record)
	decodeErr := json.Unmarshal(canonical, r)
	if err := errors.Join(firstViolation(compiledSchema().Validate(doc)), decodeErr); err != nil {
		return r, Hash{}, fmt.Errorf("%w: %w", ErrSchemaInvalid, err)
	}
	signed, err := signedForm(canonical)
	if err != nil {
		return nil, Hash{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return r, sha256.Sum256(signed), nil
}

// signedForm takes record_hash and signature.value out of a canonical record.
// It works on the text, so that members which decode to nothing stay covered.
func signedForm(canonical []byte) ([]byte, error) {
	type rest = map[string]jsontext.Value
	var doc struct {
		Integrity struct {
			Signature rest `json:"signature"`
			Rest      rest `json:",embed"`
		} `json:"integrity"`
		Rest rest `json:",embed"`
	}
	if err := json.Unmarshal(canonical, &doc); err != nil {
		return nil, err
	}
	delete(doc.Integrity.Rest, "record_hash")
	delete(doc.Integrity.Signature, "value")
	text, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(text)
}

// firstViolation reduces the validator's tree of causes to its first leaf.
func firstViolation(err error) error {
	cause, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(cause.Causes) > 0 {
		cause = cause.Causes[0]
	}
	return fmt.Errorf("at %q: %s", cause.InstanceLocation, cause.Message)
}
