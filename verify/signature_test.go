package verify_test

import (
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/hex"
	"math/big"
	"slices"
	"strings"
	"testing"

	"filippo.io/edwards25519"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/verify"
)

// TestTablesAgreeWithTheStandardLibrary signs in the ways on which Ed25519's verifiers differ: with parts
// of small order in the key and in R, with an S beyond the group's order, and with points in other encodings.
func TestTablesAgreeWithTheStandardLibrary(t *testing.T) {
	encoded, _ := hex.DecodeString("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
	ofOrder8, err := new(edwards25519.Point).SetBytes(encoded)
	require.NoError(t, err)
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	scalar := func(parts ...[]byte) *edwards25519.Scalar {
		digest := sha512.Sum512(slices.Concat(parts...))
		s, _ := edwards25519.NewScalar().SetUniformBytes(digest[:])
		return s
	}
	pair := func(t *rapid.T, seeds int) (*edwards25519.Scalar, []byte) {
		switch rapid.IntRange(0, 5).Draw(t, "kind") {
		case 4:
			return edwards25519.NewScalar(), ofOrder8.Bytes()
		case 5: // the identity with a sign, and with y beyond the field's prime
			identity, _ := hex.DecodeString(rapid.SampledFrom([]string{"01" + strings.Repeat("00", 30) + "80", "ee" + strings.Repeat("ff", 30) + "7f"}).Draw(t, "identity"))
			return edwards25519.NewScalar(), identity
		}
		secret := scalar([]byte{byte(rapid.IntRange(0, seeds).Draw(t, "seed"))})
		point := new(edwards25519.Point).ScalarBaseMult(secret)
		for range rapid.SampledFrom([]int{0, 0, 0, 1, 2, 4, 7}).Draw(t, "small part") {
			point.Add(point, ofOrder8)
		}
		return secret, point.Bytes()
	}
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			message := rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "message")
			secret, public := pair(t, 3)
			nonce, r := pair(t, 255)
			s := edwards25519.NewScalar().MultiplyAdd(scalar(r, public, message), secret, nonce).Bytes()
			switch rapid.IntRange(0, 7).Draw(t, "change") {
			case 5:
				slices.Reverse(s)
				new(big.Int).Add(order, new(big.Int).SetBytes(s)).FillBytes(s)
				slices.Reverse(s)
			case 6:
				rapid.SampledFrom([][]byte{s, r, public, message}).Draw(t, "part")[rapid.IntRange(0, 31).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
			case 7:
				s = s[:31]
			}
			signature := slices.Concat(r, s)
			want := ed25519.Verify(public, message, signature)
			require.Equal(t, want, verify.VerifyByTables(public, message, signature))
			verdicts[want]++
		}
	})
	require.Greater(t, verdicts[true], 100)
	require.Greater(t, verdicts[false], 100)
}
