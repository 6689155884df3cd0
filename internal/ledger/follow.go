package ledger

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/record"
)

// Follow parses a line, checks that it continues the chain, and moves past it.
// It checks no signature.
func (l Line) Follow(at *seal.Position) (Entry, error) {
	entry, err := l.Parse()
	if err != nil {
		return entry, l.Damaged(err)
	}
	return entry, entry.follow(at)
}

func (e *Entry) follow(at *seal.Position) error {
	c := &e.Claims
	hash, err := record.ParseHash(c.RecordHash)
	if err != nil || e.Record != nil && hash != e.Signed {
		return e.Damaged(fmt.Errorf("the record does not have the hash %.80q", c.RecordHash))
	}
	if c.ChainID != e.Chain || c.Sequence != e.Sequence || c.Sequence != at.Size || c.PreviousEventHash != at.Link() {
		return e.Damaged(fmt.Errorf("the record does not follow the %d before it", at.Size))
	}
	at.Add(hash)
	return nil
}

// linesAtOnce is enough for checking signatures together to pay.
const linesAtOnce = 256

// follow is Line.Follow for every line, on all cores. It tells each of an entry
// once at is past it. If wary, it checks signatures too, which no hash covers.
func (c Content) follow(at *seal.Position, wary bool, each func(*Entry)) error {
	parse := func(lines []Line) []parsed { return parseLines(lines, wary) }
	for chunk := range inorder.Map(slices.Chunk(slices.Collect(c.Lines()), linesAtOnce), 2*runtime.GOMAXPROCS(0), parse) {
		for i := range chunk {
			line := &chunk[i]
			if line.err != nil {
				return line.Damaged(line.err)
			} else if err := line.follow(at); err != nil {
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
	Entry
	err          error
	badSignature bool
}

func parseLines(lines []Line, wary bool) []parsed {
	all := make([]parsed, len(lines))
	var signatures seal.SelfSigned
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
