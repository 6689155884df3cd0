package query

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// Index holds in memory what is needed to search, sort, count and list the
// actions of a ledger, in about 200 bytes a record. It is derived, and never
// evidence: History and Entries read the records again, and check them.
//
// One goroutine may call Update and Reset, while any number ask questions.
type Index struct {
	ledger *ledger.Ledger
	label  func(*ledger.Entry) Label
	seed   maphash.Seed

	mu sync.RWMutex // guards contents
	contents
}

type contents struct {
	// blocks hold one row for each event. They hold few pointers, and never move.
	blocks  []*block
	size    int32
	byEvent map[ledger.Key]int32
	graph   *graph
	// next holds the record that replaces each amended one.
	next   map[ledger.Key]ledger.Key
	kinds  []*Kind
	kindOf map[string]int32
	// verdicts holds the last sound review's verdict on each record.
	verdicts map[ledger.Key]record.Verdict
	// flaws holds the outcome of each flawed event, and of each link of a flawed approval.
	flaws       map[ledger.Key]string
	flawedLinks map[uint64]string
	// removed holds the declared removals that are not applied to the rows yet.
	removed []record.Range

	chains []indexedChain
	// read is how much of each chain was read. Only Update uses it.
	read map[string]int64
}

type indexedChain struct {
	id       string
	segments []ledger.Segment
}

const blockRows = 4096

type block struct {
	rows []row
	// marks holds, for each value of a row, its hash above a bit for each option that has it.
	marks []uint64
	// text holds what a list shows of each row.
	text []byte
}

type row struct {
	key      ledger.Key
	sequence int64
	seconds  int64
	amount   float64
	nanos    int32
	kind     int32
	chain    int32
	// marks and text are where the row's part of each ends.
	marks, text uint32
	// listed says that it is the latest record of an action, or is flawed and part of none.
	listed, removed bool
}

const (
	// optionBits leaves 48 bits of a mark for the hash: at a million records, about
	// one search in twenty million lists an action too many.
	optionBits = 1<<16 - 1
	// linkBit marks a ledger.ApprovalLink.
	linkBit = 1 << 15
	// between sets texts apart. It is not UTF-8, so no record has it.
	between = "\xff"
)

// Label is what a list says of an action, in words that many actions share.
type Label struct{ Tone, Action, Remark string }

// Kind is all that many actions have in common.
type Kind struct {
	Label
	Missing []string
	// NeedsAttention is as the event says.
	NeedsAttention bool
	// values holds those of each common option.
	values [][]string
}

// Values returns what the actions have for a filter such as agent, tool, outcome or finding.
func (k *Kind) Values(option string) []string { return k.values[optionAt(option)] }

// Value returns the first of Values, or "".
func (k *Kind) Value(option string) string {
	if values := k.Values(option); len(values) > 0 {
		return values[0]
	}
	return ""
}

// NewIndex returns an Index that has read nothing yet.
func NewIndex(l *ledger.Ledger, label func(*ledger.Entry) Label) *Index {
	x := &Index{ledger: l, label: label, seed: maphash.MakeSeed()}
	x.Reset()
	return x
}

// Reset forgets everything, so that the next Update reads the whole ledger.
func (x *Index) Reset() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.contents = contents{
		byEvent: map[ledger.Key]int32{}, graph: newGraph(), next: map[ledger.Key]ledger.Key{}, kindOf: map[string]int32{}, verdicts: map[ledger.Key]record.Verdict{},
		flaws: map[ledger.Key]string{}, flawedLinks: map[uint64]string{}, read: map[string]int64{},
	}
}

// Records returns how many events were read.
func (x *Index) Records() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return int(x.size)
}

// Update reads what is new, and passes over damage. It checks every hash, and the
// signatures of admin records. It checks the other signatures only if asked to.
func (x *Index) Update(ctx context.Context, registry *keys.Registry, signatures bool) error {
	chains, err := x.ledger.Chains(ctx)
	if err != nil {
		return err
	}
	before := x.size
	defer func() {
		if x.size > before {
			x.settle()
		}
	}()
	// Reviews come first, so that no closed finding is shown as open meanwhile.
	for _, admin := range []bool{true, false} {
		r := &Reader{ledger: x.ledger, Damaged: func(error) {}, told: map[string]bool{}, begins: map[string]int64{}}
		if admin || signatures {
			r.Registry = registry
		}
		for _, chain := range chains {
			if admin == (ledger.ClassOf(chain.ID) == ledger.ClassLedger) {
				if err := x.follow(ctx, r, chain); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (x *Index) follow(ctx context.Context, r *Reader, chain ledger.Chain) error {
	x.mu.Lock()
	at := slices.IndexFunc(x.chains, func(c indexedChain) bool { return c.id == chain.ID })
	if at < 0 {
		at, x.chains = len(x.chains), append(x.chains, indexedChain{id: chain.ID})
	}
	x.chains[at].segments = chain.Segments
	x.mu.Unlock()

	r.begins[chain.ID] = x.read[chain.ID]
	unread := chain.Segments[max(0, segmentAt(chain.Segments, x.read[chain.ID])):]
	if len(unread) == 1 && unread[0].Until > 0 && unread[0].Until <= x.read[chain.ID] {
		return nil // A bucket's objects do not grow.
	}
	for entry, err := range r.scan(ctx, unread, nil) {
		if err != nil {
			return err
		}
		x.add(&entry, int32(at))
		x.read[chain.ID] = entry.Sequence + 1
	}
	return nil
}

// segmentAt returns the index of the segment that holds a sequence, or -1.
func segmentAt(segments []ledger.Segment, sequence int64) int {
	i, _ := slices.BinarySearchFunc(segments, sequence+1, func(s ledger.Segment, after int64) int { return int(min(1, max(-1, s.First-after))) })
	return i - 1
}

func (x *Index) row(i int32) *row { return &x.blocks[i/blockRows].rows[i%blockRows] }

func (x *Index) add(entry *ledger.Entry, chain int32) {
	e := &entry.Record.AuditEvent
	key, at, kind := ledger.KeyOf(e.EventID), e.Occurred(), x.describe(entry)
	marks := x.marksOf(entry)

	x.mu.Lock()
	defer x.mu.Unlock()
	if entry.Flaw != "" {
		x.flaws[key] = OutcomeOf(entry)
	}
	if i, known := x.byEvent[key]; known {
		if entry.Flaw != "" { // Of two copies, the flawed one must not go unseen.
			x.row(i).chain, x.row(i).sequence = chain, entry.Sequence
		}
		return
	}
	x.relate(entry)
	if x.size%blockRows == 0 {
		if n := len(x.blocks); n > 0 { // It is full, and needs no room to grow.
			x.blocks[n-1].marks, x.blocks[n-1].text = slices.Clone(x.blocks[n-1].marks), slices.Clone(x.blocks[n-1].text)
		}
		x.blocks = append(x.blocks, &block{rows: make([]row, 0, blockRows)})
	}
	b, asked := x.blocks[len(x.blocks)-1], &e.RequestedAction
	b.marks = append(b.marks, marks...)
	b.text = append(b.text, asked.Resource.ID+between+e.Actors.Requester.ID+between+asked.Amount.Value...)
	_, replaced := x.next[key]
	b.rows = append(b.rows, row{
		key: key, sequence: entry.Sequence, seconds: at.Unix(), nanos: int32(at.Nanosecond()), amount: amountOf(e), kind: x.intern(kind), chain: chain,
		marks: uint32(len(b.marks)), text: uint32(len(b.text)), listed: e.EventType.IsAction() && !replaced,
	})
	x.byEvent[key] = x.size
	x.size++
}

// relate notes what a record says of others.
func (x *Index) relate(entry *ledger.Entry) {
	e := &entry.Record.AuditEvent
	x.graph.add(e)
	for _, id := range e.Replaces() {
		x.next[ledger.KeyOf(id)] = ledger.KeyOf(e.EventID)
		if i, known := x.byEvent[ledger.KeyOf(id)]; known {
			x.row(i).listed = false
		}
	}
	switch review := e.Ledger.Review; {
	case entry.Flaw != "" && e.EventType == record.EventTypeApprovalDecided:
		for _, link := range ledger.ApprovalLinks(e) {
			x.flawedLinks[linkMark(link)] = OutcomeOf(entry)
		}
	case entry.Flaw != "":
	case review.EventID != "":
		x.verdicts[ledger.KeyOf(review.EventID)] = review.Verdict
	default:
		x.removed = append(x.removed, e.Ledger.Ranges...)
	}
}

func linkMark(link ledger.ApprovalLink) uint64 { return uint64(link)&^optionBits | linkBit }

func (x *Index) hash(value string) uint64 { return maphash.String(x.seed, value) &^ optionBits }

func (x *Index) marksOf(entry *ledger.Entry) (marks []uint64) {
	e := &entry.Record.AuditEvent
	if !e.EventType.IsAction() {
		return nil
	}
	for i := range options {
		if o := &options[i]; o.values != nil && !o.common { // These come first, so each has a bit.
			for _, value := range o.values(entry) {
				if value != "" {
					marks = append(marks, x.hash(value)|1<<i)
				}
			}
		}
	}
	for _, link := range ledger.ApprovalLinks(e) {
		marks = append(marks, linkMark(link))
	}
	slices.Sort(marks)
	merged := marks[:0]
	for _, mark := range marks {
		if last := len(merged) - 1; last >= 0 && merged[last]^mark <= optionBits {
			merged[last] |= mark
		} else {
			merged = append(merged, mark)
		}
	}
	return merged
}

func (x *Index) describe(entry *ledger.Entry) Kind {
	e := &entry.Record.AuditEvent
	kind := Kind{Label: x.label(entry), Missing: e.Missing, NeedsAttention: e.NeedsAttention(), values: make([][]string, len(options))}
	for i := range options {
		if o := &options[i]; o.common {
			values := slices.DeleteFunc(o.values(entry), func(v string) bool { return v == "" })
			slices.Sort(values)
			kind.values[i] = slices.Compact(values)
		}
	}
	return kind
}

func (x *Index) intern(kind Kind) int32 {
	name := make([]byte, 0, 512)
	add := func(texts ...string) {
		for _, text := range texts {
			name = append(append(name, text...), between...)
		}
		name = append(name, between[0]-1)
	}
	add(kind.Tone, kind.Action, kind.Remark, reviewState(kind.NeedsAttention, false))
	add(kind.Missing...)
	for _, values := range kind.values {
		add(values...)
	}
	i, known := x.kindOf[string(name)]
	if !known {
		i, x.kinds = int32(len(x.kinds)), append(x.kinds, new(kind))
		x.kindOf[string(name)] = i
	}
	return i
}

// textOf returns a row's resource, requester and amount.
func (x *Index) textOf(i int32) []string { return strings.Split(string(x.rawText(i)), between) }

func (x *Index) rawText(i int32) []byte {
	b, from := x.blocks[i/blockRows], uint32(0)
	if i%blockRows > 0 {
		from = x.row(i - 1).text
	}
	return b.text[from:x.row(i).text]
}

func (x *Index) marks(i int32) []uint64 {
	b, from := x.blocks[i/blockRows], uint32(0)
	if i%blockRows > 0 {
		from = x.row(i - 1).marks
	}
	return b.marks[from:x.row(i).marks]
}
