// Package redact keeps secrets and e-mail addresses out of the values that Spanseal stores or passes on.
//
// It has three replacements, all keyed, so that equal values stay comparable and none can be guessed from a list:
//
//	[masked:<16 hex>]       a secret inside a value
//	pseudonym:<32 hex>      an e-mail address, in any letter case
//	hmac-sha256:<64 hex>    a whole value: HMAC-SHA-256(key, SHA-256(normalised value))
//
// Records hold these for years. How each is computed is fixed by [Method]; what the scanner finds may grow.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

const (
	// Method is the name and version of the way in which fingerprints, pseudonyms and masks are computed.
	Method = "hmac-sha256-rfc8785/1"
	// MaxLen is the most bytes that [Stripper.Text] and [Stripper.Parameter] return.
	MaxLen = 1024
	// FingerprintPrefix goes before the hex digits of a fingerprint.
	FingerprintPrefix = "hmac-sha256:"

	maskPrefix      = "[masked:"
	maskBytes       = 8
	pseudonymPrefix = "pseudonym:"
	pseudonymBytes  = 16
)

// Applied is the set of replacements made in a value. It is zero when the value is unchanged.
type Applied uint8

// The replacements.
const (
	AppliedMask        Applied = 1 << iota // a secret was masked
	AppliedPseudonym                       // an e-mail address became its pseudonym
	AppliedFingerprint                     // the value was too long, or not UTF-8, and became its fingerprint
)

// Stripper strips and fingerprints values. It reuses its buffers, so it is not safe for concurrent use.
type Stripper struct {
	mac     hash.Hash
	message [1 + sha256.Size]byte
	sum     [sha256.Size]byte
	scanner scanner
	canon   canonicalizer
	out     []byte
}

// New returns a Stripper that works under k.
func New(k *Key) *Stripper {
	return &Stripper{mac: hmac.New(sha256.New, k.secret[:])}
}

// Text returns v as it may be kept: valid UTF-8 of at most [MaxLen] bytes, with secrets masked and addresses
// replaced by pseudonyms. A harmless v is returned itself, with no allocation.
//
// Different inputs give different outputs, so ids stay apart; text that imitates a mask or a pseudonym is masked for
// that reason. The exceptions all mean the same value: addresses that differ in letter case, long JSON texts with one
// normal form, and a long value and its own fingerprint.
func (s *Stripper) Text(v string) (string, Applied) {
	if len(v) > MaxLen {
		return s.FingerprintText(v), AppliedFingerprint
	}
	s.scanner.find(v, true)
	if s.scanner.nonASCII && !utf8.ValidString(v) {
		return s.FingerprintText(v), AppliedFingerprint
	}
	if len(s.scanner.hits) == 0 {
		return v, 0
	}
	kept, applied := s.replace(v)
	if len(kept) > MaxLen {
		return s.FingerprintText(v), AppliedFingerprint
	}
	return kept, applied
}

// Parameter is [Stripper.Text] for a named value: all of it is masked when the name marks it as secret.
func (s *Stripper) Parameter(name, v string) (string, Applied) {
	if SecrecyOf(name).Covers(v) {
		return s.Mask(v), AppliedMask
	}
	return s.Text(v)
}

// Scrub masks secrets and replaces addresses in telemetry that is passed on. Unlike [Stripper.Text] it keeps text of
// any length, turns broken UTF-8 into U+FFFD, and leaves masks and pseudonyms as they are, so it can be applied twice.
func (s *Stripper) Scrub(v string) (string, Applied) {
	s.scanner.find(v, false)
	if s.scanner.nonASCII && !utf8.ValidString(v) {
		kept, applied := s.Scrub(strings.ToValidUTF8(v, "\uFFFD"))
		return kept, applied | AppliedMask
	}
	if len(s.scanner.hits) == 0 {
		return v, 0
	}
	return s.replace(v)
}

// IsReplacement reports whether all of v is a mask or a fingerprint.
func IsReplacement(v string) bool {
	digits, ok := strings.CutPrefix(v, FingerprintPrefix)
	return ok && len(digits) == 2*sha256.Size && all(digits, classHex) || isMask(v)
}

// IsPlaceholder reports whether v is what a framework sends in place of a value that it withholds.
func IsPlaceholder(v string) bool {
	switch v {
	case "__REDACTED__", "<REDACTED>", "[REDACTED]", "<not specified>", "<not serializable>":
		return true
	}
	return false
}

// Mask returns the mask that stands for all of v.
func (s *Stripper) Mask(v string) string {
	s.out = s.appendMask(s.out[:0], hitSecret, v)
	return string(s.out)
}

// Pseudonym returns what stands for an e-mail address, the same in any letter case.
func (s *Stripper) Pseudonym(address string) string {
	s.out = s.appendPseudonym(s.out[:0], strings.TrimSpace(address))
	return string(s.out)
}

// Addresses returns the e-mail addresses that the scanner finds in v, in their order.
func (s *Stripper) Addresses(v string) []string {
	s.scanner.find(v, false)
	var addresses []string
	for _, h := range s.scanner.hits {
		if h.kind == hitAddress {
			addresses = append(addresses, strings.Clone(h.address))
		}
	}
	return addresses
}

// Fingerprint returns the HMAC of a digest. A record holds it in hex after [FingerprintPrefix].
func (s *Stripper) Fingerprint(digest [32]byte) [32]byte {
	copy(s.message[1:], digest[:])
	return [32]byte(s.keyed(s.message[1:]))
}

// FormatFingerprint returns the fingerprint of a digest as a record holds it.
func (s *Stripper) FormatFingerprint(digest [32]byte) string {
	sum := s.Fingerprint(digest)
	s.out = hex.AppendEncode(append(s.out[:0], FingerprintPrefix...), sum[:])
	return string(s.out)
}

// FingerprintText returns the fingerprint of a text as a record holds it.
func (s *Stripper) FingerprintText(v string) string {
	return s.FormatFingerprint(s.DigestText(v))
}

// replace writes v with the scanner's hits replaced. Hits that overlap become one mask.
func (s *Stripper) replace(v string) (string, Applied) {
	hits := s.scanner.hits
	slices.SortFunc(hits, func(a, b hit) int {
		return cmp.Or(a.start-b.start, b.end-a.end, cmp.Compare(a.kind, b.kind))
	})
	var applied Applied
	out, done := s.out[:0], 0
	for i := 0; i < len(hits); {
		h := hits[i]
		for i++; i < len(hits) && hits[i].start < h.end; i++ {
			if hits[i].end > h.end || h.kind == hitAddress {
				h.kind, h.end = hitSecret, max(h.end, hits[i].end)
			}
		}
		out = append(out, v[done:h.start]...)
		hidden := v[h.start:h.end]
		switch h.kind {
		case hitAddress:
			applied |= AppliedPseudonym
			out = s.appendPseudonym(out, h.address)
			if spelling := strings.ToLower(hidden); spelling != normalAddress(h.address) {
				// The tag keeps a%40b.org apart from a@b.org.
				out = s.appendMask(out, hitSpelling, spelling)
			}
		case hitJSON:
			applied |= AppliedMask
			out = append(s.appendMask(append(out, '"'), hitJSON, hidden), '"')
		default:
			applied |= AppliedMask
			out = s.appendMask(out, hitSecret, hidden)
		}
		done = h.end
	}
	out = append(out, v[done:]...)
	s.out = out
	return string(out), applied
}

func (s *Stripper) appendMask(dst []byte, kind hitKind, hidden string) []byte {
	return append(hex.AppendEncode(append(dst, maskPrefix...), s.tag(kind, hidden)[:maskBytes]), ']')
}

func (s *Stripper) appendPseudonym(dst []byte, address string) []byte {
	return hex.AppendEncode(append(dst, pseudonymPrefix...), s.tag(hitAddress, normalAddress(address))[:pseudonymBytes])
}

func normalAddress(address string) string { return norm.NFC.String(strings.ToLower(address)) }

// tag is HMAC(key, kind || SHA-256(text)). The extra byte keeps the kinds apart, and all of them from fingerprints.
func (s *Stripper) tag(kind hitKind, text string) []byte {
	digest := sumText(text)
	s.message[0] = byte(kind)
	copy(s.message[1:], digest[:])
	return s.keyed(s.message[:])
}

// keyed returns the HMAC of message, valid until the next call.
func (s *Stripper) keyed(message []byte) []byte {
	s.mac.Reset()
	s.mac.Write(message)
	return s.mac.Sum(s.sum[:0])
}

func sumText(text string) [32]byte {
	return sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text))) // Only read; saves a copy.
}
