package fact

import "slices"

// Source is the part of a fact that its resource and its request supply. Many
// facts share one, so it is stored apart.
type Source struct {
	Service, Sender string
	Values          []Value
}

// Split returns f without its source, and that. Both share f's values.
func (f *Fact) Split() (own Fact, source Source) {
	n := len(f.Values)
	for n > 0 && f.Values[n-1].Flags&FlagResource != 0 {
		n--
	}
	own, source = *f, Source{f.Service, f.Sender, f.Values[n:]}
	own.Service, own.Sender, own.Values = "", "", f.Values[:n]
	return own, source
}

// Equal reports whether two sources say the same.
func (s *Source) Equal(other *Source) bool {
	return s.Service == other.Service && s.Sender == other.Sender && slices.Equal(s.Values, other.Values)
}

// Append appends the stored form of s, which is that of a fact.
func (s *Source) Append(b []byte) []byte {
	return (&Fact{Service: s.Service, Sender: s.Sender, Values: s.Values}).Append(b)
}

// DecodeSource reads what Source.Append wrote.
func DecodeSource(stored []byte) (*Source, error) {
	var f Fact
	err := f.Join(stored, &Source{})
	return &Source{f.Service, f.Sender, f.Values}, err
}

// Join undoes Split: it sets f to one stored fact with a source.
func (f *Fact) Join(stored []byte, source *Source) error {
	d := decoder{bytes: stored, text: string(stored)}
	if d.fact(f); d.failed || d.at != len(stored) {
		return errDamaged
	}
	f.Service, f.Sender, f.Values = f.Service+source.Service, f.Sender+source.Sender, append(f.Values, source.Values...)
	return nil
}

// Size is about how many bytes f takes in memory, or in a record.
func (f *Fact) Size() int {
	size := 256
	for _, text := range f.texts() {
		size += len(*text)
	}
	for i := range f.Values {
		size += 24 + len(f.Values[i].Text)
	}
	return size
}
