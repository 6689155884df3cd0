package verify

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"sync"

	"filippo.io/edwards25519"

	"github.com/spanseal/spanseal/record"
)

// signedByTables is ledger.SignedBy for the many records of a ledger, which share a few keys.
func signedByTables(r *record.Record, hash record.Hash, public ed25519.PublicKey) bool {
	signature, err := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
	return err == nil && verifyByTables(public, hash[:], signature)
}

// verifyByTables takes the steps of ed25519.Verify: S must be canonical, and
// [S]B - [k]A must encode to the bytes of R, with no cofactor. It differs only in
// looking up the multiples of B and A, which halves the cost. Nothing here is secret.
func verifyByTables(public ed25519.PublicKey, message, signature []byte) bool {
	if len(public) != ed25519.PublicKeySize || len(signature) != ed25519.SignatureSize {
		return false
	}
	minusA := keyTable(public)
	s, err := edwards25519.NewScalar().SetCanonicalBytes(signature[32:])
	if minusA == nil || err != nil {
		return false
	}
	digest := sha512.Sum512(slices.Concat(signature[:32], public, message))
	k, _ := edwards25519.NewScalar().SetUniformBytes(digest[:]) // It has the right length.
	sum := edwards25519.NewIdentityPoint()
	baseTable().addMultiple(sum, s)
	minusA.addMultiple(sum, k)
	return bytes.Equal(sum.Bytes(), signature[:32])
}

// A scalar is below 2^253. It is written in digits from -maxDigit to maxDigit, lowest first.
const (
	digitBits = 7
	maxDigit  = 1 << (digitBits - 1)
	digits    = 253/digitBits + 1
)

// table holds what each positive digit stands for in each place, for one point. It takes 370 KiB.
type table [digits][maxDigit]edwards25519.Point

func newTable(point *edwards25519.Point) *table {
	t, unit := new(table), new(edwards25519.Point).Set(point)
	for place := range t {
		row := &t[place]
		row[0].Set(unit)
		for i := 1; i < maxDigit; i++ {
			row[i].Add(&row[i-1], unit)
		}
		unit.Add(&row[maxDigit-1], &row[maxDigit-1])
	}
	return t
}

// addMultiple adds the scalar's multiple of the table's point to sum.
func (t *table) addMultiple(sum *edwards25519.Point, scalar *edwards25519.Scalar) {
	var bits [34]byte // with room to read two bytes for the last digit
	copy(bits[:], scalar.Bytes())
	carry := 0
	for place := range t {
		at := place * digitBits
		digit := carry + int(binary.LittleEndian.Uint16(bits[at/8:])>>(at%8))%(2*maxDigit)
		if carry = 0; digit > maxDigit {
			digit, carry = digit-2*maxDigit, 1
		}
		if digit > 0 {
			sum.Add(sum, &t[place][digit-1])
		} else if digit < 0 {
			sum.Subtract(sum, &t[place][-digit-1])
		}
	}
}

var (
	baseTable = sync.OnceValue(func() *table { return newTable(edwards25519.NewGeneratorPoint()) })
	// keyTables has one for each key of a registry that a record names.
	keyTables sync.Map
)

// keyTable returns the table of a key's negative, or nil if the key is no point.
func keyTable(public ed25519.PublicKey) *table {
	if known, ok := keyTables.Load(string(public)); ok {
		return known.(*table)
	}
	point, err := new(edwards25519.Point).SetBytes(public)
	if err != nil {
		return nil
	}
	t := newTable(point.Negate(point))
	keyTables.Store(string(public), t)
	return t
}
