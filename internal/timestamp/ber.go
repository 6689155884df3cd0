package timestamp

import (
	"bytes"
	"encoding/asn1"
	"errors"
)

const (
	maxDepth    = 32
	constructed = 0x20
	longTag     = 0x1f
	indefinite  = 0x80
)

var errEncoding = errors.New("broken ASN.1")

// definite rewrites the first element of ber as encoding/asn1 can read it: with
// definite lengths, and each octet string in one piece. CMS allows BER, and an
// authority that streams its answer uses it. DER comes out as it went in.
func definite(ber []byte, depth int) (element asn1.RawValue, rest []byte, err error) {
	if len(ber) < 2 || ber[0]&longTag == longTag || depth > maxDepth {
		return element, nil, errEncoding
	}
	element = asn1.RawValue{Class: int(ber[0] >> 6), Tag: int(ber[0] & longTag), IsCompound: ber[0]&constructed != 0}
	content, open := ber[2:], ber[1] == indefinite && element.IsCompound
	if !open {
		if content, rest, err = cutContent(ber[1], content); err != nil || !element.IsCompound {
			element.Bytes = content
			return element, rest, err
		}
	}
	pieces := ber[0] == constructed|asn1.TagOctetString
	for open || len(content) > 0 {
		if after, ends := bytes.CutPrefix(content, []byte{0, 0}); open && ends {
			rest = after
			break
		}
		var child asn1.RawValue
		if child, content, err = definite(content, depth+1); err != nil {
			return element, nil, err
		}
		if !pieces {
			child.Bytes, _ = asn1.Marshal(child) // A RawValue cannot fail.
		}
		element.Bytes = append(element.Bytes, child.Bytes...)
	}
	element.IsCompound = !pieces
	return element, rest, nil
}

// cutContent splits data after the length that begins with the byte first.
func cutContent(first byte, data []byte) (content, rest []byte, err error) {
	length := int(first)
	if first >= indefinite {
		digits := int(first - indefinite)
		if digits == 0 || digits > len(data) {
			return nil, nil, errEncoding
		}
		length = 0
		for _, digit := range data[:digits] {
			length = min(length<<8|int(digit), MaxBytes+1)
		}
		data = data[digits:]
	}
	if length > len(data) {
		return nil, nil, errEncoding
	}
	return data[:length], data[length:], nil
}
