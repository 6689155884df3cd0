// Package query answers questions about the records of a ledger or a bundle. It
// checks each record that it yields by itself, and sets the Flaw of one that
// fails. Only the verifier can show that no record is gone.
//
// The same event id, in one chain or in several, is one event. A record is the
// latest of its action unless another names it in parent_event_id or
// supersedes. An approval record belongs to the actions that share its
// organization, its execution, and its decision, request or call id.
//
// A question with few answers is followed through the indexes. One with many is
// answered as the ledger is read, and only ids stay in memory.
package query

import (
	"context"
	"errors"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
)

// Reader reads a ledger as it was when the Reader was opened. It is not safe for
// concurrent use.
type Reader struct {
	// Damaged, if set, is told once of each line or segment that cannot be
	// read, and reading goes on. Otherwise damage is an error.
	Damaged func(error)
	// Registry, if set, has signatures checked besides hashes.
	Registry *keys.Registry
	// Flawed, if set, is told once of each flawed record that a question reads,
	// also of one that is no part of the answer.
	Flawed func(ledger.Entry)
	// Progress, if set, is told how many segments a pass over the ledger has read, from 1 on.
	Progress func(done, total int)

	// indexes is the ledger, for look-ups.
	ledger, indexes *ledger.Ledger
	segments        []ledger.Segment
	// ends holds the size of each chain whose last segment could be read.
	ends map[string]int64
	// begins holds, for an Index, how much of each chain it has read before.
	begins map[string]int64
	told   map[string]bool
	// current holds events that a look-up has shown to be replaced by none.
	current Set
	// few is the most matches that are held in memory.
	few int
}

// Open notes how far each chain reaches. Records after that stay unseen, so
// that the passes of one question agree.
func Open(ctx context.Context, l *ledger.Ledger) (*Reader, error) {
	chains, err := l.Chains(ctx)
	if err != nil {
		return nil, err
	}
	d := &Reader{
		ledger: l, indexes: remembering(l), ends: map[string]int64{}, told: map[string]bool{}, current: Set{}, few: 1000,
	}
	for _, chain := range chains {
		d.segments = append(d.segments, chain.Segments...)
		if n := len(chain.Segments); n > 0 {
			content, err := l.Read(ctx, chain.Segments[n-1], nil)
			if err == nil {
				d.ends[chain.ID] = content.First + content.Count()
			} else if !errors.Is(err, ledger.ErrDamaged) {
				return nil, err
			}
		}
	}
	return d, nil
}

// Finder is Open for those who know only the interface.
func Finder(ctx context.Context, l *ledger.Ledger) (ledger.Finder, error) { return Open(ctx, l) }

// Ledger returns what the reader reads.
func (r *Reader) Ledger() *ledger.Ledger { return r.ledger }

// sees reports whether a line is a record that was there at Open.
func (r *Reader) sees(line ledger.Line) bool { return r.sight(line.Chain)(line) }

// sight is sees for the lines of one chain.
func (r *Reader) sight(chain string) func(ledger.Line) bool {
	begin := r.begins[chain]
	end, known := r.ends[chain]
	return func(line ledger.Line) bool {
		return (!known || line.Sequence < end) && line.Sequence >= begin && !line.IsTombstone()
	}
}

// maxTold bounds memory where nearly every line is damaged. Past it, damage may be told twice.
const maxTold = 10_000

// tolerate passes over damage that Damaged takes, and returns the first other error.
func (r *Reader) tolerate(errs ...error) error {
	for _, err := range errs {
		if r.Damaged == nil || !errors.Is(err, ledger.ErrDamaged) {
			return err
		}
		if r.isNews(err.Error()) {
			r.Damaged(err)
		}
	}
	return nil
}

func (r *Reader) isNews(text string) bool {
	news := !r.told[text]
	if len(r.told) < maxTold {
		r.told[text] = true
	}
	return news
}

// search yields the records that have one of the ids, by way of the indexes.
func (r *Reader) search(ctx context.Context, ids []string) ledger.Entries {
	return r.searchIn(ctx, r.segments, ledger.NewQuery(ids...))
}

func (r *Reader) searchIn(ctx context.Context, segments []ledger.Segment, q *ledger.Query) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		for entry, err := range r.indexes.Search(ctx, q, segments) {
			if err != nil {
				if err = r.tolerate(named(&entry, err)); err != nil {
					yield(ledger.Entry{}, err)
					return
				}
			} else if r.sees(entry.Line) {
				r.check(&entry)
				if r.warn(&entry); !yield(entry, nil) {
					return
				}
			}
		}
	}
}
