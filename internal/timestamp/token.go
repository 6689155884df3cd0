package timestamp

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"time"
)

var (
	oidSHA256  = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}
	oidTSTInfo = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 4}
)

// The messages of RFC 3161, section 2.4, up to their last field that matters here.
type (
	timeStampReq struct {
		Version     int
		Imprint     messageImprint
		Nonce       *big.Int
		Certificate bool
	}
	messageImprint struct {
		Algorithm pkix.AlgorithmIdentifier
		Hash      []byte
	}
	timeStampResp struct {
		Status struct {
			Code int
			Text []string `asn1:"optional"`
		}
		Token struct {
			Type   asn1.ObjectIdentifier
			Signed signedData `asn1:"explicit,tag:0"`
		} `asn1:"optional"`
	}
	tstInfo struct {
		Version  int
		Policy   asn1.ObjectIdentifier
		Imprint  messageImprint
		Serial   *big.Int
		Time     asn1.RawValue // encoding/asn1 refuses a fraction that ends in 0
		Accuracy struct {
			Seconds int32 `asn1:"optional"`
			Millis  int32 `asn1:"optional,tag:0"`
			Micros  int32 `asn1:"optional,tag:1"`
		} `asn1:"optional"`
		Ordering bool     `asn1:"optional"`
		Nonce    *big.Int `asn1:"optional"`
	}
)

// lastGranted is the status grantedWithMods, which also comes with a token.
const lastGranted = 1

// token is a timestamp that signer has signed. Nothing says yet who that is.
type token struct {
	time         time.Time
	accuracy     time.Duration
	nonce        *big.Int
	signer       *x509.Certificate
	certificates []*x509.Certificate
}

// parse reads a response for data, which its own certificate has signed.
func parse(response, data []byte) (token, error) {
	if len(response) > MaxBytes {
		return token{}, errors.New("too large for a timestamp")
	}
	t, imprint, err := decode(response)
	if err != nil {
		return t, fmt.Errorf("not a valid timestamp: %.200s", err.Error())
	}
	if !imprint.Algorithm.Algorithm.Equal(oidSHA256) || !bytes.Equal(imprint.Hash, sum(crypto.SHA256, data)) {
		return t, errors.New("the timestamp is for other data")
	}
	return t, nil
}

func decode(ber []byte) (t token, imprint messageImprint, err error) {
	element, rest, err := definite(ber, 0)
	if err != nil || len(rest) > 0 {
		return t, imprint, errEncoding
	}
	der, _ := asn1.Marshal(element) // A RawValue cannot fail.
	var response timeStampResp
	if _, err := asn1.Unmarshal(der, &response); err != nil {
		return t, imprint, errEncoding
	} else if status := response.Status; status.Code < 0 || status.Code > lastGranted {
		return t, imprint, fmt.Errorf("the authority refused with status %d %q", status.Code, status.Text)
	}
	signed := &response.Token.Signed
	if !signed.Content.Type.Equal(oidTSTInfo) {
		return t, imprint, errors.New("it holds no token")
	}
	t.certificates = signed.certificates()
	if t.signer, err = signed.verify(t.certificates); err != nil {
		return t, imprint, err
	}
	var info tstInfo
	if _, err := asn1.Unmarshal(signed.Content.Bytes, &info); err != nil {
		return t, imprint, errEncoding
	}
	within := info.Accuracy
	t.accuracy = time.Duration(within.Seconds)*time.Second + time.Duration(within.Millis)*time.Millisecond + time.Duration(within.Micros)*time.Microsecond
	t.nonce = info.Nonce
	t.time, err = time.Parse("20060102150405Z0700", string(info.Time.Bytes))
	return t, info.Imprint, err
}
