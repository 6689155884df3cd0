package export

import (
	"crypto/sha256"
	"io"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Measure has write make a file, and returns what a ledger.export record says of that.
func Measure(w io.Writer, format record.ExportFormat, f *ledger.Filter, write func(io.Writer) (records int64, _ error)) (record.Export, error) {
	digest := sha256.New()
	records, err := write(io.MultiWriter(w, digest))
	return record.Export{Format: format, Query: Terms(f), Records: records, Digest: record.Hash(digest.Sum(nil)).String()}, err
}

// Terms returns each value of a filter as name=value.
func Terms(f *ledger.Filter) (terms []string) {
	for _, term := range f.Terms() {
		for _, value := range term.Values {
			terms = append(terms, term.Name+"="+value)
		}
	}
	return terms
}
