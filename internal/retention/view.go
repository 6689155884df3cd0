package retention

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/record"
)

// place is where a record stands.
type place struct {
	chain    string
	sequence int64
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.chain, b.chain), cmp.Compare(a.sequence, b.sequence))
}

func startOf(r record.Range) place { return place{r.ChainID, r.Sequence} }

// view is the ledger as one decision sees it.
type view struct {
	editor  *writer.Editor
	reader  ledger.Finder // nil if the Keeper has none
	reading func(done, total int)
	now     time.Time
	// segments are those of all chains but the admin records', in order of place.
	segments []ledger.Segment

	history   []*record.Event // the admin records so far
	holds     []Hold
	released  released
	erased    writer.Erased
	durations map[string]Duration
	mandatory map[string]bool
	// declared holds the ranges of earlier admin records, in order of place.
	declared []record.Range
}

func (k *Keeper) view(ctx context.Context) (v *view, err error) {
	v = &view{editor: k.editor, reading: k.Reading, now: k.editor.Now(), durations: map[string]Duration{}, mandatory: map[string]bool{}}
	if v.history, err = k.editor.AdminRecords(ctx); err != nil {
		return nil, err
	}
	v.holds, v.released = Holds(v.history), releasedBy(v.history)
	for _, class := range classesOf(v.history) {
		v.mandatory[class.Name] = class.IsMandatory()
		if v.durations[class.Name], err = ParseDuration(class.Duration); err != nil {
			return nil, err
		}
	}
	for _, adminRecord := range v.history {
		v.erased.Add(adminRecord)
		v.declared = append(v.declared, adminRecord.Ledger.Ranges...)
	}
	slices.SortFunc(v.declared, func(a, b record.Range) int { return startOf(a).compare(startOf(b)) })

	// The reader looks first, so all that it finds is in the segments listed here.
	if k.find != nil {
		if v.reader, err = k.find(ctx, k.editor.Ledger); err != nil {
			return nil, err
		}
	}
	chains, err := k.editor.Ledger.Chains(ctx)
	for _, chain := range chains {
		if ledger.ClassOf(chain.ID) != ledger.ClassLedger {
			v.segments = append(v.segments, chain.Segments...)
		}
	}
	return v, err
}

// segmentOf returns the index of the segment that holds a place, or -1.
func (v *view) segmentOf(p place) int {
	i := sort.Search(len(v.segments), func(i int) bool { return p.compare(place{v.segments[i].Chain, v.segments[i].First}) < 0 }) - 1
	if i < 0 || v.segments[i].Chain != p.chain {
		return -1
	}
	return i
}

// isDeclared reports whether an earlier admin record has declared a record removed.
func (v *view) isDeclared(p place) bool {
	i := sort.Search(len(v.declared), func(i int) bool { return p.compare(startOf(v.declared[i])) < 0 }) - 1
	return i >= 0 && v.declared[i].ChainID == p.chain && p.sequence < v.declared[i].Sequence+v.declared[i].Count
}

// scan yields the records of the segments whose lines pass a test.
func scan(ctx context.Context, l *ledger.Ledger, segments []ledger.Segment, progress func(done, total int), test func(ledger.Line) bool) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		var buf []byte
		for i, segment := range segments {
			progress(i+1, len(segments))
			content, err := l.Read(ctx, segment, buf)
			if err != nil {
				yield(ledger.Entry{}, err)
				return
			}
			for line := range content.Lines() {
				if line.IsTombstone() || !test(line) {
					continue
				}
				entry, err := line.Parse()
				if err != nil {
					err = line.Damaged(err)
				}
				if !yield(entry, err) || err != nil {
					return
				}
			}
			buf = content.Data
		}
	}
}
