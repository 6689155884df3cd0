package writer

import (
	"encoding/base64"
	"errors"
	"runtime"
	"slices"

	fast "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/record"
)

// linesAtOnce is enough for checking signatures together to pay.
const linesAtOnce = 256

// follow is Line.Follow for every line, on all cores. It tells each of an entry
// once at is past it. If wary, it checks signatures too, which no hash covers.
func follow(c ledger.Content, at *ledger.Position, wary bool, each func(*ledger.Entry)) error {
	parse := func(lines []ledger.Line) []parsed { return parseLines(lines, wary) }
	for chunk := range inorder.Map(slices.Chunk(slices.Collect(c.Lines()), linesAtOnce), 2*runtime.GOMAXPROCS(0), parse) {
		for i := range chunk {
			line := &chunk[i]
			if line.err != nil {
				return line.Damaged(line.err)
			} else if err := line.Advance(at); err != nil {
				return err
			} else if line.badSignature {
				return line.Damaged(errors.New("the signature does not fit the record"))
			}
			each(&line.Entry)
		}
	}
	return nil
}

// parsed is what can be said of a line without those before it.
type parsed struct {
	ledger.Entry
	err          error
	badSignature bool
}

func parseLines(lines []ledger.Line, wary bool) []parsed {
	all := make([]parsed, len(lines))
	var signatures selfSigned
	var signed []*parsed
	for i := range all {
		line := &all[i]
		if line.Entry, line.err = lines[i].Parse(); wary && line.Record != nil {
			signatures.Add(line.Record, line.Signed)
			signed = append(signed, line)
		}
	}
	for i, fits := range signatures.Check() {
		signed[i].badSignature = !fits
	}
	return all
}

// selfSigned checks the signatures of many records at once, in a third of the
// time of SignedBy. It finds damage, not forgery: it goes by the key that each
// record shows.
type selfSigned struct{ batch fast.BatchVerifier }

// Add takes a record and the hash that its signature should cover.
func (s *selfSigned) Add(r *record.Record, hash record.Hash) {
	// What does not decode does not verify.
	public, _ := base64.StdEncoding.DecodeString(r.Integrity.Signature.PublicKey)
	signature, _ := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
	s.batch.ForceNoPublicKeyExpansion().Add(public, hash[:], signature)
}

// Check reports, for each record in the order of Add, whether its signature fits.
func (s *selfSigned) Check() []bool {
	_, fits := s.batch.Verify(nil)
	return fits
}
