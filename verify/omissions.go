package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Omission is a prune or an erasure that the ledger declares.
type Omission struct {
	EventID    string           `json:"event_id"`
	EventType  record.EventType `json:"event_type"`
	RecordedAt string           `json:"recorded_at"`
	Reason     string           `json:"reason"`
	// Removed counts its tombstones, and Pending the records that it declares
	// and that are still there.
	Removed int64 `json:"removed"`
	Pending int64 `json:"pending"`
	// Withheld counts late events of erased actions, which were never stored.
	Withheld int64 `json:"withheld"`
}

// omissions knows which records may be tombstones.
type omissions struct {
	log  *ledger.AdminLog
	read int
	// gaps holds the declared ranges that no chain has reached yet, by their start.
	gaps map[gapStart][]*gap
}

type gapStart struct {
	chain    string
	sequence int64
}

// gap is a declared range, and what stands in it.
type gap struct {
	record.Range
	omission int // in the report
	digest   ledger.RangeDigest
	used     bool // by a tombstone
}

// readOmissions takes in the valid admin records that are new. A removal is declared
// before it is made, so after a segment is read, this finds all that bear on it.
func (l *ledgerCheck) readOmissions(ctx context.Context) (err error) {
	o := &l.omissions
	if o.log == nil {
		if o.log, err = l.ledger.AdminLog(ctx); err != nil {
			return err
		}
		o.gaps = map[gapStart][]*gap{}
	}
	// Damage is reported when the admin records' own chain is followed.
	if err := o.log.Update(ctx); err != nil && !errors.Is(err, ledger.ErrDamaged) {
		return err
	}
	for ; o.read < len(o.log.Records); o.read++ {
		adminRecord := o.log.Records[o.read]
		e := &adminRecord.Record.AuditEvent
		removes := e.EventType == record.EventTypeLedgerPrune || e.EventType == record.EventTypeLedgerErase
		if !removes || checkRecord(adminRecord.Record, adminRecord.Signed, nil, l.registry) != nil {
			continue
		}
		for _, r := range e.Ledger.Ranges {
			if start := (gapStart{r.ChainID, r.Sequence}); ledger.ClassOf(r.ChainID) != ledger.ClassLedger {
				o.gaps[start] = append(o.gaps[start], &gap{Range: r, omission: len(l.report.Omissions)})
			}
		}
		l.report.Omissions = append(l.report.Omissions, Omission{
			EventID: e.EventID, EventType: e.EventType, RecordedAt: e.RecordedAt, Reason: e.Ledger.Reason, Withheld: int64(len(e.Ledger.Withheld)),
		})
	}
	return nil
}

// checkOmission holds a line against the ranges that declare it removed.
func (c *chainCheck) checkOmission(line *checkedLine, place Failure) {
	start := gapStart{c.ID, *place.Sequence}
	c.leaveGaps(func(g *gap) bool { return start.sequence < g.Sequence || start.sequence >= g.Sequence+g.Count })
	c.gaps = append(c.gaps, c.omissions.gaps[start]...)
	delete(c.omissions.gaps, start)
	if line.IsTombstone() && len(c.gaps) == 0 {
		c.failUndeclared(place)
	}
	for _, g := range c.gaps {
		g.digest.Add(&line.claims)
		if omission := &c.report.Omissions[g.omission]; line.IsTombstone() {
			g.used = true
			omission.Removed++
		} else {
			omission.Pending++
		}
	}
}

func (c *chainCheck) failUndeclared(place Failure) {
	c.report.fail(place.with(StepOmissions, CodeUndeclaredGap, "the record was removed, and no prune or erasure declares that"))
}

// leaveGaps checks the digests of the ranges that are over.
func (c *chainCheck) leaveGaps(over func(*gap) bool) {
	for _, g := range c.gaps {
		if over(g) && g.used && g.digest.String() != g.Digest {
			c.report.fail(Failure{ChainID: c.ID, Sequence: new(g.Sequence)}.with(StepOmissions, CodeTombstoneMismatch,
				"the tombstones up to %d are not those that %s declares", g.Sequence+g.Count-1, c.report.Omissions[g.omission].EventID))
		}
	}
	c.gaps = slices.DeleteFunc(c.gaps, over)
}
