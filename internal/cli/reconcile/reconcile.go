// Package reconcile holds a source system's own list of changes against the
// recorded tool calls. Signatures show that records are unchanged; only this
// can show that a change has no record.
//
// A change matches an effect with its receipt. Failing that it matches a call
// with its call id, unless both have receipts: then it is another change.
package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// Kind is a way in which the list and the ledger disagree.
type Kind string

// The kinds.
const (
	KindNoRecord      Kind = "change_without_record"
	KindNoChange      Kind = "record_without_change"
	KindDigestDiffers Kind = "digest_differs"
	// KindStatusDiffers is a change whose call is on record as failed or refused.
	KindStatusDiffers Kind = "status_differs"
	// KindResultUnknown is a change whose call is on record with an unknown result.
	KindResultUnknown Kind = "result_unknown"
	// KindRecordFlawed is a record that fails its checks. It accounts for no change.
	KindRecordFlawed Kind = "record_not_trusted"
)

// Difference is one disagreement.
type Difference struct {
	Kind    Kind   `json:"kind"`
	Receipt string `json:"receipt_ref,omitempty"`
	Call    string `json:"call_id,omitempty"`
	EventID string `json:"event_id,omitempty"`
	// Line is the change's line in the list, or 0.
	Line   int    `json:"line,omitzero"`
	Detail string `json:"detail"`
}

// Summary counts what was compared.
type Summary struct {
	Changes, Matched, Differences int64
	// Uncompared counts the recorded changes that lack the system or the kind of id
	// by which to look for them in the list.
	Uncompared int64
	// Masked counts the rows that could not be looked for without the fingerprint key.
	Masked int64
}

// Settings say what is compared.
type Settings struct {
	List List
	// Actions are the latest records to hold against the list.
	Actions ledger.Entries
	// System, if set, is the only system whose effects count.
	System string
	// Report is told of each difference.
	Report func(Difference) error
}

// ListError means that the list cannot be read.
type ListError struct{ error }

func (e ListError) Unwrap() error { return e.error }

type comparison struct {
	Settings
	*table
	summary Summary
	err     error
}

// Run compares a list with the actions.
func Run(settings Settings) (Summary, error) {
	settings.List.Lookup = cmp.Or(settings.List.Lookup, query.NewLookup(nil))
	t, err := readTable(&settings.List)
	if err != nil {
		return Summary{}, ListError{err}
	}
	c := &comparison{Settings: settings, table: t, summary: Summary{Changes: int64(len(t.rows))}}
	for entry, err := range c.Actions {
		if err = cmp.Or(err, c.err); err != nil {
			return c.summary, err
		}
		e := &entry.Record.AuditEvent
		if entry.Flaw != "" {
			c.report(Difference{Kind: KindRecordFlawed, EventID: e.EventID, Detail: story.Flaw(&entry)})
			continue
		}
		for _, calls := range [][]record.Call{e.ToolCalls, e.RefusedCalls} {
			for i := range calls {
				c.compare(e, &calls[i])
			}
		}
	}
	if c.summary.Matched < c.summary.Changes && c.err == nil {
		err = c.reportUnmatched()
	}
	return c.summary, cmp.Or(c.err, err)
}

func (c *comparison) report(d Difference) {
	if c.summary.Differences++; c.err == nil {
		c.err = c.Report(d)
	}
}

func (c *comparison) compare(e *record.Event, call *record.Call) {
	effects := slices.DeleteFunc(slices.Clone(call.DownstreamEffects), func(effect record.Effect) bool {
		return c.System != "" && effect.System != "" && effect.System != c.System
	})
	if len(effects) == 0 && len(call.DownstreamEffects) > 0 {
		return
	}
	place := Difference{Call: call.CallID, EventID: e.EventID}
	hasReceipts := slices.ContainsFunc(effects, func(effect record.Effect) bool { return effect.ReceiptRef != "" })
	byCall := slices.DeleteFunc(c.callIDs.find(call.CallID), func(r *row) bool { return hasReceipts && r.receipt != 0 })
	for _, r := range byCall {
		c.match(r, place, call, effects)
	}
	for i, effect := range effects {
		place.Receipt = effect.ReceiptRef
		rows := c.receipts.find(effect.ReceiptRef)
		for _, r := range rows {
			c.match(r, place, call, effects[i:i+1])
		}
		if len(rows)+len(byCall) == 0 {
			c.unlisted(place, effect.System, "the record shows a change"+in(effect.System))
		}
	}
	if len(effects)+len(byCall) == 0 && call.Status == record.CallStatusSucceeded && e.RequestedAction.OperationClass != record.OperationClassRead {
		c.unlisted(place, "", "the record shows a call that succeeded")
	}
}

func in(system string) string {
	if system == "" {
		return ""
	}
	return " in " + system
}

// unlisted takes a recorded change that no row matches. It is a difference only
// if the list should have it, and could have shown it.
func (c *comparison) unlisted(d Difference, system, detail string) {
	if c.masked && (c.List.Lookup.Hides(d.Receipt) || c.List.Lookup.Hides(d.Call)) {
		return // It may be one of the rows that count as Masked.
	}
	if c.System != "" && system == "" || d.Receipt == "" && len(c.callIDs.order) == 0 && len(c.rows) > 0 {
		c.summary.Uncompared++
		return
	}
	d.Kind, d.Detail = KindNoChange, detail
	c.report(d)
}

// match compares a row with the call and the effects that it stands for.
func (c *comparison) match(r *row, d Difference, call *record.Call, effects []record.Effect) {
	if !r.matched {
		r.matched = true
		c.summary.Matched++
	}
	d.Line = int(r.line)
	switch call.Status {
	case record.CallStatusSucceeded:
	case record.CallStatusUnknown:
		d.Kind, d.Detail = KindResultUnknown, "the list shows that the call took effect; the record does not know"
		c.report(d)
	default:
		d.Kind, d.Detail = KindStatusDiffers, fmt.Sprintf("the list shows a change; the record says %s", call.Status)
		c.report(d)
	}
	differs := func(listed key, recorded string) bool {
		return listed != 0 && recorded != "" && listed != keyOf(recorded)
	}
	agrees := func(e record.Effect) bool {
		return !differs(r.before, e.BeforeDigest) && !differs(r.after, e.AfterDigest)
	}
	if len(effects) == 0 || slices.ContainsFunc(effects, agrees) {
		return
	}
	d.Kind, d.Detail = KindDigestDiffers, "the record's after_digest is "+effects[0].AfterDigest
	if !differs(r.after, effects[0].AfterDigest) {
		d.Detail = "the record's before_digest is " + effects[0].BeforeDigest
	}
	c.report(d)
}

var errChanged = errors.New("it changed while it was read")

// reportUnmatched reads the list again for the text of the rows left over.
func (c *comparison) reportUnmatched() error {
	rest := c.rows
	err := c.List.each(func(change Change) error {
		switch again := c.List.rowOf(&change); {
		case len(rest) == 0 || rest[0].receipt != again.receipt || rest[0].call != again.call:
			return errChanged
		case rest[0].matched:
		case again.masked:
			c.summary.Masked++
		default:
			d := Difference{Kind: KindNoRecord, Receipt: change.Receipt, Call: change.Call, Line: change.Line, Detail: "no chosen action has it"}
			if change.Receipt == "" && change.Call == "" {
				d.Detail = "the row has no id"
			}
			c.report(d)
		}
		rest = rest[1:]
		return c.err
	})
	if err == nil && len(rest) > 0 {
		err = errChanged
	}
	if err != nil {
		return ListError{err}
	}
	return nil
}
