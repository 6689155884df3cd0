package record

var CompiledSchema = compiledSchema

// Patterns are the generated checks, by the schema's name for the definition or the member.
var Patterns = map[string]func(string) bool{
	"action_id": isActionID, "currency": isCurrency, "decimal": isDecimal, "digest": isDigest, "event_id": isEventID,
	"fingerprint": isFingerprint, "public_key": isPublicKey, "span_id": isSpanID, "time": isTime, "trace_id": isTraceID, "value": isValue,
}

// Decode is the generated decoder alone.
func Decode(text []byte) (*Record, bool) {
	r := new(Record)
	_, ok := decodeAll(text, r.decode)
	return r, ok
}
