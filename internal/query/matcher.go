package query

import (
	"bytes"
	"sync"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// groupLines are hashed together. They are few enough to stay in the CPU's cache meanwhile.
const groupLines = 4

// matcher collects what one segment adds to an answer. It runs on any goroutine.
type matcher struct {
	found []match
	text  []byte
	// replaced holds the events that any record replaces which was read, a match or not.
	replaced []ledger.Key
	flawed   []ledger.Entry
	errs     []error

	reader   *Reader
	question *question
	view     View
	skimmer  *record.Skimmer
	// lines wait for their hashes, and records are theirs.
	lines   []ledger.Line
	records [groupLines]record.Skimmed
	entry   ledger.Entry
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

func (m *matcher) reset(r *Reader, q *question, view View) {
	m.found, m.text, m.replaced, m.flawed, m.errs = m.found[:0], m.text[:0], m.replaced[:0], nil, nil
	m.reader, m.question, m.view, m.skimmer = r, q, view, record.NewSkimmer(max(view.Depth, q.depth))
}

// add checks at least each record that meets the filter or replaces another.
func (m *matcher) add(line ledger.Line) {
	next := &m.records[len(m.lines)]
	if m.skimmer.Read(next, line.Bytes) && !m.view.isAsStored() && m.question.rulesOut != nil && len(next.AuditEvent.Replaces()) == 0 {
		if m.entry = line.With(&next.Record, record.Hash{}); m.question.rulesOut(&m.entry) {
			return
		}
	}
	if m.lines = append(m.lines, line); len(m.lines) == groupLines {
		m.flush()
	}
}

func (m *matcher) flush() {
	m.skimmer.Hash(m.records[:len(m.lines)])
	for i, line := range m.lines {
		if err := m.read(line, &m.records[i]); err != nil {
			m.errs = append(m.errs, err)
			continue
		}
		for _, id := range m.entry.Record.AuditEvent.Replaces() {
			m.replaced = append(m.replaced, ledger.KeyOf(id))
		}
		if m.question.meets(&m.entry) {
			line.Bytes, m.text = m.view.appendTo(m.text, &m.entry)
			m.found = append(m.found, match{line, ledger.KeyOf(m.entry.Claims.EventID), m.entry.Flaw})
		}
	}
	m.lines = m.lines[:0]
}

// read sets the entry. It parses whole a line with which anything is amiss.
func (m *matcher) read(line ledger.Line, skimmed *record.Skimmed) (err error) {
	if skimmed.Intact() {
		if m.entry = line.With(&skimmed.Record, skimmed.Signed); m.reader.Registry != nil {
			m.reader.check(&m.entry)
		}
		if m.entry.Flaw == "" {
			return nil
		}
	}
	line.Bytes = bytes.Clone(line.Bytes)
	if m.entry, err = parse(line); err != nil {
		return err
	}
	if m.reader.check(&m.entry); m.entry.Flaw != "" {
		m.flawed = append(m.flawed, m.entry)
	}
	return nil
}
