package record

// The generated checks of the schema's patterns are made of these steps; package
// regexp would cost more than the signature. Each takes an index into s, and
// returns the index after what it matched. From a mismatch on, that is -1.

func literal(s string, i int, want string) int {
	if i < 0 || len(s)-i < len(want) || s[i:i+len(want)] != want {
		return -1
	}
	return i + len(want)
}

// byteSet holds 1 for its members.
type byteSet [256]byte

// setOf takes the first and the last byte of each range.
func setOf(ranges string) (set byteSet) {
	for ; ranges != ""; ranges = ranges[2:] {
		for c := ranges[0]; c <= ranges[1]; c++ {
			set[c] = 1
		}
	}
	return set
}

func (set *byteSet) one(s string, i int) int {
	if uint(i) >= uint(len(s)) || set[s[i]] == 0 {
		return -1
	}
	return i + 1
}

func (set *byteSet) exactly(s string, i, n int) int {
	if i < 0 || len(s)-i < n {
		return -1
	}
	all, run := byte(1), s[i:i+n]
	for ; len(run) >= 4; run = run[4:] {
		all &= set[run[0]] & set[run[1]] & set[run[2]] & set[run[3]]
	}
	for _, c := range []byte(run) {
		all &= set[c]
	}
	if all == 0 {
		return -1
	}
	return i + n
}

// upTo matches at least one byte.
func (set *byteSet) upTo(s string, i, n int) int {
	end := set.one(s, i)
	for end-i < n && set.one(s, end) > 0 {
		end++
	}
	return end
}
