package ledger

// Places is a set of lines, by chain and sequence. Lines that stand together take a bit each.
type Places map[block]uint64

// block is 64 consecutive lines.
type block struct {
	chain  string
	number int64
}

// Add adds a line, and reports whether it is new.
func (p Places) Add(chain string, sequence int64) bool {
	isNew := !p.Has(chain, sequence)
	p[block{chain, sequence >> 6}] |= 1 << (sequence & 63)
	return isNew
}

// Has reports whether the line is in the set.
func (p Places) Has(chain string, sequence int64) bool {
	return p[block{chain, sequence >> 6}]&(1<<(sequence&63)) != 0
}
