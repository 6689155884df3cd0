package timestamp

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	_ "crypto/sha1" // for hashes
	_ "crypto/sha3"
	_ "crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
)

var (
	oidContentType   = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 3}
	oidMessageDigest = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 4}
	oidPSS           = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 10}
)

var hashes = map[string]crypto.Hash{
	"1.3.14.3.2.26":           crypto.SHA1,
	"2.16.840.1.101.3.4.2.1":  crypto.SHA256,
	"2.16.840.1.101.3.4.2.2":  crypto.SHA384,
	"2.16.840.1.101.3.4.2.3":  crypto.SHA512,
	"2.16.840.1.101.3.4.2.4":  crypto.SHA224,
	"2.16.840.1.101.3.4.2.8":  crypto.SHA3_256,
	"2.16.840.1.101.3.4.2.9":  crypto.SHA3_384,
	"2.16.840.1.101.3.4.2.10": crypto.SHA3_512,
}

// hashOf returns 0 for a hash that is not known.
func hashOf(id pkix.AlgorithmIdentifier) crypto.Hash { return hashes[id.Algorithm.String()] }

func sum(hash crypto.Hash, data []byte) []byte {
	h := hash.New()
	h.Write(data)
	return h.Sum(nil)
}

// The structures of RFC 5652, section 5, and of RFC 4055, section 3.1.
type (
	signedData struct {
		Version int
		Digests asn1.RawValue
		Content struct {
			Type  asn1.ObjectIdentifier
			Bytes []byte `asn1:"explicit,tag:0"`
		}
		Certificates []asn1.RawValue `asn1:"optional,tag:0"`
		Revocations  asn1.RawValue   `asn1:"optional,tag:1"`
		Signers      []signerInfo    `asn1:"set"`
	}
	signerInfo struct {
		Version    int
		ID         asn1.RawValue
		Digest     pkix.AlgorithmIdentifier
		Attributes asn1.RawValue `asn1:"tag:0"`
		Algorithm  pkix.AlgorithmIdentifier
		Signature  []byte
	}
	attribute struct {
		Type   asn1.ObjectIdentifier
		Values asn1.RawValue
	}
	pssParameters struct {
		Hash pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:0"`
		Mask pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:1"`
		Salt int                      `asn1:"optional,explicit,tag:2,default:20"`
	}
)

// certificates leaves out what is no X.509 certificate, such as an attribute
// certificate. The set is not signed, and only helps to find a path to a root.
func (s *signedData) certificates() (found []*x509.Certificate) {
	for _, choice := range s.Certificates {
		if certificate, err := x509.ParseCertificate(choice.FullBytes); err == nil {
			found = append(found, certificate)
		}
	}
	return found
}

// verify returns the certificate whose key has signed the content.
func (s *signedData) verify(certificates []*x509.Certificate) (*x509.Certificate, error) {
	if len(s.Signers) != 1 {
		return nil, fmt.Errorf("it has %d signatures", len(s.Signers))
	}
	signer := &s.Signers[0]
	at := slices.IndexFunc(certificates, signer.names)
	if at < 0 {
		return nil, errors.New("it holds no certificate of its signer that can be read")
	}
	hash := hashOf(signer.Digest)
	if hash == 0 {
		return nil, fmt.Errorf("the hash %s is not supported", signer.Digest.Algorithm)
	}
	// The attributes are signed under the tag of a SET.
	signed := append([]byte{constructed | asn1.TagSet}, signer.Attributes.FullBytes[1:]...)
	var attributes []attribute
	if _, err := asn1.UnmarshalWithParams(signed, &attributes, "set"); err != nil {
		return nil, errEncoding
	}
	if !has(attributes, oidContentType, s.Content.Type) {
		return nil, errors.New("its content was not signed as a timestamp")
	} else if !has(attributes, oidMessageDigest, sum(hash, s.Content.Bytes)) {
		return nil, errors.New("message digest mismatch")
	}
	return certificates[at], signer.checkSignature(certificates[at], hash, signed)
}

func has[T []byte | asn1.ObjectIdentifier](attributes []attribute, kind asn1.ObjectIdentifier, value T) bool {
	want, err := asn1.Marshal(value)
	return err == nil && slices.ContainsFunc(attributes, func(a attribute) bool { return a.Type.Equal(kind) && bytes.Equal(a.Values.Bytes, want) })
}

// names reports whether the signer's id, in either of its forms, is the certificate's.
func (s *signerInfo) names(c *x509.Certificate) bool {
	if s.ID.Class == asn1.ClassContextSpecific {
		return bytes.Equal(s.ID.Bytes, c.SubjectKeyId)
	}
	var id struct {
		Issuer asn1.RawValue
		Serial *big.Int
	}
	_, err := asn1.Unmarshal(s.ID.FullBytes, &id)
	return err == nil && bytes.Equal(id.Issuer.FullBytes, c.RawIssuer) && id.Serial.Cmp(c.SerialNumber) == 0
}

func (s *signerInfo) checkSignature(c *x509.Certificate, hash crypto.Hash, signed []byte) error {
	if s.Algorithm.Algorithm.Equal(oidPSS) {
		return s.checkPSS(c, signed)
	}
	var fits bool
	switch key := c.PublicKey.(type) {
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, hash, sum(hash, signed), s.Signature)
	case *ecdsa.PublicKey:
		fits = ecdsa.VerifyASN1(key, sum(hash, signed), s.Signature)
	case ed25519.PublicKey:
		fits = ed25519.Verify(key, signed, s.Signature)
	default:
		return fmt.Errorf("the signature algorithm %s is not supported", s.Algorithm.Algorithm)
	}
	if !fits {
		return errors.New("the signature does not fit")
	}
	return nil
}

// checkPSS reads the key by itself, as crypto/x509 knows none that is for PSS
// alone. A mask with another hash than the message's fails as a bad signature.
func (s *signerInfo) checkPSS(c *x509.Certificate, signed []byte) error {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	var parameters pssParameters
	_, errKey := asn1.Unmarshal(c.RawSubjectPublicKeyInfo, &info)
	if _, err := asn1.Unmarshal(s.Algorithm.Parameters.FullBytes, &parameters); err != nil || errKey != nil {
		return errEncoding
	}
	key, err := x509.ParsePKCS1PublicKey(info.Key.Bytes)
	if err != nil {
		return errors.New("its certificate has no RSA key")
	}
	hash := hashOf(parameters.Hash)
	if parameters.Hash.Algorithm == nil {
		hash = crypto.SHA1
	} else if hash == 0 {
		return fmt.Errorf("the hash %s is not supported", parameters.Hash.Algorithm)
	}
	if parameters.Salt < 0 || parameters.Salt > key.Size() {
		return errEncoding
	}
	return rsa.VerifyPSS(key, hash, sum(hash, signed), s.Signature, &rsa.PSSOptions{SaltLength: parameters.Salt})
}
