package query

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// signatureBatch lets a Follower keep up with a writer, which signs in less time
// than the standard library checks. Like any batch it uses the cofactored equation,
// so the key's holder, and nobody else, can make a signature that only it accepts.
type signatureBatch struct {
	verifier *voi.BatchVerifier
	public   ed25519.PublicKey
	// expanded is public, and nil while the batch is empty.
	expanded *voi.ExpandedPublicKey
}

func newSignatureBatch() verify.SignatureBatch {
	return &signatureBatch{verifier: voi.NewBatchVerifier()}
}

func (b *signatureBatch) Add(r *record.Record, signed record.Hash, public ed25519.PublicKey) bool {
	signature, err := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
	if err != nil {
		return false
	}
	if !bytes.Equal(public, b.public) {
		expanded, err := voi.NewExpandedPublicKey(voi.PublicKey(public))
		if err != nil {
			return false
		}
		b.public, b.expanded = public, expanded
	}
	b.verifier.AddExpanded(b.expanded, signed[:], signature)
	return true
}

func (b *signatureBatch) Verify() bool { return b.expanded == nil || b.verifier.VerifyBatchOnly(nil) }
