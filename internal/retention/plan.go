package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// samples is how many records a Plan describes.
const samples = 20

// Plan is what a prune or an erasure would do.
type Plan struct {
	// Records counts those that would be declared and removed. ByClass counts
	// them by retention class, and Samples describes the first.
	Records int64
	ByClass Tallies
	Samples []Summary
	// Pending counts records that an interrupted run declared. They go too.
	Pending int64
	// Held and Locked count records that stay because of a hold, or of a lock of the storage.
	Held, Locked int64
	// Mandatory counts the records that an erasure leaves, by the class that makes it a duty.
	Mandatory Tallies
	// OtherRoles counts the records that an erasure leaves, as they name its actor only in another role.
	OtherRoles int64
	// Amending counts expired records that stay as long as one that they replace.
	Amending int64
	// Classes and Holds are those in force.
	Classes []record.RetentionClass
	Holds   []Hold

	// At is the time that the plan goes by.
	At time.Time

	kind         record.EventType
	adminRecords []record.Act
	work         []work
}

// Tally counts the records of a class. End is when the last of them expires, and
// is the zero time for never.
type Tally struct {
	Records int64
	End     time.Time
}

// Tallies holds a Tally for each class, by its name.
type Tallies map[string]Tally

func (t Tallies) add(m *member) {
	tally := t[m.Class]
	if tally.Records++; tally.Records == 1 || outlasts(m.end, tally.End) {
		tally.End = m.end
	}
	t[m.Class] = tally
}

// Records counts those of all classes.
func (t Tallies) Records() (n int64) {
	for _, tally := range t {
		n += tally.Records
	}
	return n
}

// outlasts compares two ends, of which the zero time is never.
func outlasts(a, b time.Time) bool { return !b.IsZero() && (a.IsZero() || a.After(b)) }

// work is what to remove from one segment.
type work struct {
	segment ledger.Segment
	ranges  []record.Range
}

// planner makes a Plan.
type planner struct {
	*view
	Plan
	// bySegment holds the ranges to remove, by the segment's index in the view.
	bySegment map[int][]record.Range
	// locks holds what the storage said of each segment that it was asked about.
	locks map[int]func(sequence int64) error
	// decided holds the records that an erasure has ruled on.
	decided ledger.Places
}

func (k *Keeper) plan(ctx context.Context, kind record.EventType, choose func(*planner) error) (*Plan, error) {
	v, err := k.view(ctx)
	if err != nil {
		return nil, err
	}
	p := &planner{
		view: v, Plan: Plan{kind: kind, ByClass: Tallies{}, Mandatory: Tallies{}, Classes: classesOf(v.history), Holds: v.holds},
		bySegment: map[int][]record.Range{}, locks: map[int]func(int64) error{}, decided: ledger.Places{},
	}
	if err := choose(p); err != nil {
		return nil, err
	}
	p.At = p.now
	for i, segment := range v.segments {
		if ranges, ok := p.bySegment[i]; ok {
			p.work = append(p.work, work{segment, ranges})
		}
	}
	return new(p.Plan), nil
}

// planPending takes up what earlier admin records declared and did not finish, except
// what has come under a hold or a mandatory class since.
func (p *planner) planPending(ctx context.Context) error {
	declared := map[int]int64{}
	for _, r := range p.declared {
		declared[p.segmentOf(startOf(r))] += r.Count
	}
	unfinished := ledger.Select(p.segments, func(s ledger.Segment) bool {
		count := declared[p.segmentOf(place{s.Chain, s.First})]
		return count > 0 && p.editor.Unfinished(ctx, s, count)
	})
	for _, s := range unfinished {
		p.bySegment[p.segmentOf(place{s.Chain, s.First})] = nil
	}
	entries := scan(ctx, p.editor.Ledger, unfinished, p.reading, func(line ledger.Line) bool { return p.isDeclared(place{line.Chain, line.Sequence}) })
	return p.inRounds(ctx, entries, nil, func(k *kin) error {
		free := slices.DeleteFunc(slices.Clone(k.seeds), func(m *member) bool {
			return k.isHeld(m) || m.mandated || errors.Is(p.lockOn(ctx, m.place), blob.ErrLocked)
		})
		p.Pending += int64(len(free))
		_, err := p.remove(free)
		return err
	})
}

// lockOn returns why the storage would not let a record be removed, or nil.
func (p *planner) lockOn(ctx context.Context, at place) (err error) {
	i := p.segmentOf(at)
	if p.locks[i] == nil {
		if p.locks[i], err = p.editor.Obstacles(ctx, p.segments[i]); err != nil {
			return err
		}
	}
	return p.locks[i](at.sequence)
}

// declare adds an admin record that removes the members.
func (p *planner) declare(adminRecord record.Act, members []*member) (err error) {
	if adminRecord.Ranges, err = p.remove(members); err != nil || adminRecord.Ranges == nil && adminRecord.EventIDs == nil {
		return err
	}
	p.adminRecords = append(p.adminRecords, adminRecord)
	for _, m := range members {
		p.Records++
		p.ByClass.add(m)
		if len(p.Samples) < samples {
			p.Samples = append(p.Samples, m.Summary)
		}
	}
	return nil
}

// remove adds the members to the work, and returns their ranges.
func (p *planner) remove(members []*member) (ranges []record.Range, _ error) {
	slices.SortFunc(members, func(a, b *member) int { return a.compare(b.place) })
	for len(members) > 0 {
		var digest ledger.RangeDigest
		segment := p.segmentOf(members[0].place)
		r := record.Range{ChainID: members[0].chain, Sequence: members[0].sequence}
		for ; len(members) > 0; members, r.Count = members[1:], r.Count+1 {
			m := members[0]
			if m.place != (place{r.ChainID, r.Sequence + r.Count}) || p.segmentOf(m.place) != segment {
				break
			}
			// A tombstone would hide that the record was tampered with.
			if !m.intact {
				line := ledger.Line{Chain: m.chain, Sequence: m.sequence}
				return nil, line.Damaged(errors.New("the record was changed after signing; restore it before it is removed"))
			}
			digest.Add(&m.tombstone)
		}
		r.Digest = digest.String()
		ranges, p.bySegment[segment] = append(ranges, r), append(p.bySegment[segment], r)
	}
	return ranges, nil
}

// Same reports whether two plans remove the same records.
func (p *Plan) Same(other *Plan) bool {
	all := func(p *Plan) (ranges []record.Range) {
		for _, w := range p.work {
			ranges = append(ranges, w.ranges...)
		}
		return ranges
	}
	return slices.Equal(all(p), all(other))
}
