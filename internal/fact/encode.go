package fact

import (
	"encoding/binary"
	"errors"
)

func (f *Fact) texts() [8]*string {
	return [...]*string{&f.Organization, &f.Execution, &f.Decision, &f.Call, &f.Request, &f.EventID, &f.Service, &f.Sender}
}

// Append appends the stored form of f to b.
func (f *Fact) Append(b []byte) []byte {
	for _, text := range f.texts() {
		b = appendText(b, *text)
	}
	b = append(append(append(b, f.TraceID[:]...), f.SpanID[:]...), f.ParentID[:]...)
	b = append(b, byte(f.Status), byte(f.Report))
	for _, n := range [...]int64{int64(f.Marks), int64(f.Event), f.Start, f.End - f.Start} {
		b = binary.AppendVarint(b, n)
	}
	return appendValues(b, f.Values)
}

func appendValues(b []byte, values []Value) []byte {
	b = binary.AppendVarint(b, int64(len(values)))
	for _, v := range values {
		b = appendText(append(b, byte(v.Field), byte(v.Flags)), v.Text)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

var errDamaged = errors.New("a stored fact is damaged, or was written by a later release")

// Decode reads what Append wrote, any number of times over.
func Decode(stored []byte) ([]Fact, error) {
	d := decoder{bytes: stored, text: string(stored)}
	facts := make([]Fact, 0, 1+len(stored)/600)
	for d.at < len(stored) && !d.failed {
		facts = append(facts, Fact{})
		d.fact(&facts[len(facts)-1])
	}
	if d.failed {
		return nil, errDamaged
	}
	return facts, nil
}

// decoder holds its input twice so that all texts share one allocation.
type decoder struct {
	bytes  []byte
	text   string
	at     int
	failed bool
}

func (d *decoder) fact(f *Fact) {
	for _, text := range f.texts() {
		*text = d.take(d.count())
	}
	copy(f.TraceID[:], d.take(len(f.TraceID)))
	copy(f.SpanID[:], d.take(len(f.SpanID)))
	copy(f.ParentID[:], d.take(len(f.ParentID)))
	f.Status, f.Report = Status(d.byte()), Report(d.byte())
	f.Marks, f.Event = Mark(d.number()), uint32(d.number())
	f.Start = d.number()
	f.End = f.Start + d.number()
	f.Values = d.values()
}

func (d *decoder) values() []Value {
	values := make([]Value, d.count())
	for i := range values {
		values[i] = Value{Field: Field(d.byte()), Flags: Flag(d.byte()), Text: d.take(d.count())}
		d.failed = d.failed || values[i].Field >= FieldCount
	}
	return values
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.bytes[d.at:])
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.at += size
	return n
}

// count reads a number of things that each take at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > int64(len(d.bytes)-d.at) {
		d.failed = true
		return 0
	}
	return int(n)
}

func (d *decoder) take(n int) string {
	if n > len(d.text)-d.at {
		d.failed = true
		return ""
	}
	d.at += n
	return d.text[d.at-n : d.at]
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != "" {
		return b[0]
	}
	return 0
}
