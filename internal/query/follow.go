package query

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// FollowInterval leaves most of two seconds for a record's way to its reader.
const FollowInterval = 500 * time.Millisecond

const (
	// A batch fits gRPC's usual limit of 4 MiB, unless one record does not.
	batchRecords = 1000
	batchBytes   = 2 << 20
	// chainsAtOnce bounds memory, and hides a bucket's latency.
	chainsAtOnce = 8
)

// Follower hands on each record of a growing ledger at least once, checked, and
// each chain's in order. It is not safe for concurrent use.
type Follower struct {
	Ledger *ledger.Ledger
	// Registry is asked after lines are read, so that it knows a key that was new
	// in them. If it returns nil, no signature is checked.
	Registry func(context.Context) (*keys.Registry, error)
	// Deliver takes one batch at a time. The place moves only if it returns nil.
	Deliver func(context.Context, []verify.Verdict) error
	// Places keeps how far each chain was delivered. If it is nil, memory does.
	Places Places
	// SkipOld leaves out the records that are there when Places is first used.
	SkipOld bool

	stream *verify.Stream
	chains map[string]*followed
}

type followed struct {
	id   string
	tail *ledger.Tail
	// place is after the last batch that was delivered.
	place chainPlace
	gone  bool
}

// Run makes rounds until ctx ends, or done returns false for a round's result.
func (f *Follower) Run(ctx context.Context, interval time.Duration, done func(behind bool, err error) (again bool)) {
	for {
		pause := time.After(interval)
		behind, err := f.Round(ctx)
		if ctx.Err() != nil || !done(behind, err) {
			return
		} else if behind && err == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-pause:
		}
	}
}

// Round gives each chain a turn, so that no backlog and no fault holds up another
// chain. After an error, the next round takes up the work.
func (f *Follower) Round(ctx context.Context) (behind bool, _ error) {
	if f.Places == nil {
		f.Places = inMemory{}
	}
	chains, err := f.list(ctx)
	type turn struct {
		*followed
		pieces []ledger.Piece
		err    error
	}
	for t := range inorder.Map(slices.Values(chains), chainsAtOnce, func(c *followed) turn {
		pieces, err := c.tail.Read(ctx, c.place.Cursor)
		return turn{c, pieces, err}
	}) {
		if len(t.pieces) > 0 {
			t.err = f.take(ctx, t.followed, t.pieces)
		}
		if t.err != nil && err == nil {
			err = fmt.Errorf("chain %s: %w", t.id, t.err)
		}
		behind = behind || t.err == nil && t.tail.Behind()
	}
	return behind, err
}

// list returns the chains that are there now, and whose places could be read.
func (f *Follower) list(ctx context.Context) (chains []*followed, _ error) {
	ids, err := ledger.ChainIDs(ctx, f.Ledger.Backend)
	if err != nil {
		return nil, err
	}
	if f.chains == nil || len(ids) == 0 {
		_, err := f.Ledger.Format(ctx)
		if errors.Is(err, fs.ErrNotExist) && len(ids) == 0 {
			return nil, errors.Join(fmt.Errorf("%w: %s holds no ledger", ledger.ErrEmpty, f.Ledger.Backend), f.begin(ctx, nil))
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err := f.begin(ctx, ids); err != nil {
			return nil, err
		}
		if f.chains == nil {
			f.stream, f.chains = verify.NewStream(f.Ledger, newSignatureBatch), map[string]*followed{}
		}
	}
	for _, id := range ids {
		if f.chains[id] == nil {
			at, failure := f.load(ctx, id)
			if failure != nil {
				err = failure
				continue
			}
			f.chains[id] = &followed{id: id, tail: f.Ledger.Tail(id), place: at}
		}
		chains = append(chains, f.chains[id])
	}
	for id, c := range f.chains {
		_, present := slices.BinarySearch(ids, id)
		if !present && !c.gone && c.place.Now.At.Size > 0 {
			gone := failure(id, 0, verify.StepChain, verify.CodeChainBroken, "the whole chain is gone")
			if err := f.Deliver(ctx, []verify.Verdict{gone}); err != nil {
				return chains, err
			}
		}
		c.gone = !present
	}
	return chains, err
}

// delivery is a batch, and the place after it.
type delivery struct {
	verdicts []verify.Verdict
	after    chainPlace
}

// take checks each batch while the one before is being delivered.
func (f *Follower) take(ctx context.Context, c *followed, pieces []ledger.Piece) error {
	registry, err := f.Registry(ctx)
	if err != nil {
		return err
	}
	from := c.place
	batches := func(yield func(delivery) bool) { err = f.check(ctx, registry, from, pieces, yield) }
	for failed := range inorder.Map(batches, 1, func(d delivery) error {
		if len(d.verdicts) > 0 {
			if err := f.Deliver(ctx, d.verdicts); err != nil {
				return err
			}
		}
		// A crash here has the batch delivered again. A shutdown need not.
		c.place = d.after
		return f.save(context.WithoutCancel(ctx), c.id, d.after)
	}) {
		if failed != nil {
			return failed
		}
	}
	return err
}

// check cuts pieces into batches. Small pieces, as a bucket has them, share one.
func (f *Follower) check(ctx context.Context, registry *keys.Registry, at chainPlace, pieces []ledger.Piece, yield func(delivery) bool) error {
	var verdicts []verify.Verdict
	var size int
	for _, piece := range pieces {
		switch {
		case piece.Damage != nil:
			verdicts = append(verdicts, failure(piece.Chain, piece.First, verify.StepSchema, verify.CodeMalformedRecord, piece.Damage.Error()))
		case piece.Rewound:
			at.Now, at.Skip = at.Start, min(at.Skip, piece.First)
			verdicts = append(verdicts, failure(piece.Chain, piece.First, verify.StepChain, verify.CodeChainBroken,
				piece.Name()+" no longer holds the records that were read from it, as after a power cut or a restore; it is read again"))
		}
		if piece.First != at.Cursor.Segment {
			at.Start = at.Now
		}
		at.Cursor = piece.After(0, at.Cursor)
		for from := 0; from < len(piece.Lines); {
			if len(verdicts) >= batchRecords || size > 0 && size+len(piece.Lines[from].Bytes) > batchBytes {
				if !yield(delivery{verdicts, at}) {
					return nil
				}
				verdicts, size = nil, 0
			}
			to := from + 1
			for size += len(piece.Lines[from].Bytes); to < len(piece.Lines) && len(verdicts)+to-from < batchRecords && size+len(piece.Lines[to].Bytes) <= batchBytes; to++ {
				size += len(piece.Lines[to].Bytes)
			}
			checked, now, err := f.stream.Check(ctx, registry, at.Now, piece.Segment, piece.Lines[from:to])
			if err != nil {
				return err
			}
			verdicts = append(verdicts, slices.DeleteFunc(checked, func(v verify.Verdict) bool { return v.Sequence < at.Skip })...)
			at.Now, at.Cursor, from = now, piece.After(to, at.Cursor), to
		}
	}
	yield(delivery{verdicts, at})
	return nil
}

// Matcher returns a filter's test for records that come one by one.
func Matcher(ctx context.Context, f *ledger.Filter) (func(*ledger.Entry) bool, error) {
	tests := []func(*ledger.Entry) bool{func(entry *ledger.Entry) bool { return f.Match(&entry.Record.AuditEvent) }}
	for _, term := range f.More {
		if term.Name == "review" {
			return nil, errors.New("a review comes after its record, so it cannot filter records that are followed")
		}
		test, err := new(Reader).test(ctx, term)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return func(entry *ledger.Entry) bool {
		return !slices.ContainsFunc(tests, func(test func(*ledger.Entry) bool) bool { return !test(entry) })
	}, nil
}

// FailureJSON returns the line that stands in the place of a record that failed.
func FailureJSON(f *verify.Failure) []byte {
	text, _ := json.Marshal(struct { // With that option, nothing in it can fail.
		Failure *verify.Failure `json:"failure"`
	}{f}, jsontext.AllowInvalidUTF8(true))
	return text
}

func failure(chain string, sequence int64, step verify.Step, code verify.Code, detail string) verify.Verdict {
	return verify.Verdict{
		Entry:   ledger.Entry{Line: ledger.Line{Chain: chain, Sequence: sequence}},
		Failure: &verify.Failure{Code: code, Step: step, ChainID: chain, Sequence: &sequence, Detail: detail},
	}
}
