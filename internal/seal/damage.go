package seal

import (
	"encoding/base64"

	fast "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/spanseal/spanseal/record"
)

// SelfSigned checks the signatures of many records at once, in a third of the
// time of SignedBy. It finds damage, not forgery: it goes by the key that each
// record shows.
type SelfSigned struct{ batch fast.BatchVerifier }

// Add takes a record and the hash that its signature should cover.
func (s *SelfSigned) Add(r *record.Record, hash record.Hash) {
	// What does not decode does not verify.
	public, _ := base64.StdEncoding.DecodeString(r.Integrity.Signature.PublicKey)
	signature, _ := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
	s.batch.ForceNoPublicKeyExpansion().Add(public, hash[:], signature)
}

// Check reports, for each record in the order of Add, whether its signature fits.
func (s *SelfSigned) Check() []bool {
	_, fits := s.batch.Verify(nil)
	return fits
}
