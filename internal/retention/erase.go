package retention

import (
	"context"
	"errors"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/record"
)

// PlanErase plans the removal of the actions that the filter chooses: all their
// records, in every chain, and their approvals. It changes nothing. The filter
// is not recorded, as it may name the person who asked to be forgotten.
//
// An actor chooses only the actions that they asked for, or that were done in
// their name. Those that they reviewed or answered for are other people's.
func (k *Keeper) PlanErase(ctx context.Context, filter ledger.Filter, reason string) (*Plan, error) {
	return k.planErase(ctx, filter, reason, func(actors *record.Actors) bool {
		return len(filter.Actors) == 0 || slices.Contains(filter.Actors, actors.Requester.ID) || slices.Contains(filter.Actors, actors.DelegatedUser.ID)
	})
}

// PlanEraseAnyRole is PlanErase where an actor chooses every action that names them.
func (k *Keeper) PlanEraseAnyRole(ctx context.Context, filter ledger.Filter, reason string) (*Plan, error) {
	return k.planErase(ctx, filter, reason, func(*record.Actors) bool { return true })
}

func (k *Keeper) planErase(ctx context.Context, filter ledger.Filter, reason string, inRole func(*record.Actors) bool) (*Plan, error) {
	if filter.IsZero() {
		return nil, errors.New("an erasure needs a filter")
	}
	return k.plan(ctx, record.EventTypeLedgerErase, func(p *planner) error {
		if err := p.planPending(ctx); err != nil {
			return err
		}
		// A name counts wherever it stands. A type, a finding or a time counts
		// only in an action's latest record, which is the one that find shows.
		entries := p.reader.All(ctx, filter)
		if filter.Types != nil || filter.Findings != nil || !filter.Since.IsZero() || !filter.Until.IsZero() {
			entries = p.reader.Latest(ctx, filter)
		}
		var passed []place
		chosen := func(entry *ledger.Entry, m *member) bool {
			own := inRole(&entry.Record.AuditEvent.Actors)
			if !own {
				passed = append(passed, m.place)
			}
			return own
		}
		if err := p.inRounds(ctx, entries, chosen, func(k *kin) error { return p.eraseActions(ctx, k, reason) }); err != nil {
			return err
		}
		p.OtherRoles = int64(len(slices.DeleteFunc(passed, func(at place) bool { return p.decided.Has(at.chain, at.sequence) })))
		return p.planStragglers(ctx, writer.ReasonLate)
	})
}

func (p *planner) eraseActions(ctx context.Context, k *kin, reason string) error {
	chosen, links, hasAction := k.rootsOf(k.action), map[ledger.ApprovalLink]bool{}, map[uint64]bool{}
	for _, m := range k.members {
		if m.Type.IsAction() {
			hasAction[k.action(m)] = true
			for _, link := range m.links {
				links[link] = links[link] || chosen[k.action(m)]
			}
		}
	}
	adminRecord := record.Act{Reason: reason}
	var members []*member
	for _, m := range k.members {
		// An approval that was recorded before it could be placed has an action id of its own.
		linked := !hasAction[k.action(m)] && slices.ContainsFunc(m.links, func(link ledger.ApprovalLink) bool { return links[link] })
		if linked || chosen[k.action(m)] {
			if members = append(members, m); m.action != "" && !k.isHeld(m) && k.duty(m) == nil && !p.decided.Has(m.chain, m.sequence) {
				adminRecord.ActionIDs = append(append(adminRecord.ActionIDs, m.action), m.aliases...)
			}
		}
	}
	adminRecord.ActionIDs = slices.Compact(slices.Sorted(slices.Values(adminRecord.ActionIDs)))
	return p.erase(ctx, k, adminRecord, members)
}

// planStragglers plans the removal of records that earlier erasures cover but
// did not see.
func (p *planner) planStragglers(ctx context.Context, reason string) error {
	var ids []string
	for _, adminRecord := range p.history {
		ids = append(ids, slices.Concat(adminRecord.Ledger.EventIDs, adminRecord.Ledger.ActionIDs, adminRecord.Ledger.Withheld)...)
	}
	covered := func(entry *ledger.Entry, m *member) bool {
		return p.erased.Covers(&entry.Record.AuditEvent) && !p.isDeclared(m.place)
	}
	entries := p.editor.Ledger.Search(ctx, ledger.NewQuery(ids...), p.segments)
	return p.inRounds(ctx, entries, covered, func(k *kin) error {
		return p.erase(ctx, k, record.Act{Reason: reason}, k.seeds)
	})
}

// erase declares the removal of those members that neither a hold nor a duty keeps.
func (p *planner) erase(ctx context.Context, k *kin, adminRecord record.Act, members []*member) error {
	var going []*member
	for _, m := range members {
		if !p.decided.Add(m.chain, m.sequence) {
			continue
		}
		if k.isHeld(m) {
			p.Held++
			continue
		} else if duty := k.duty(m); duty != nil {
			p.Mandatory.add(duty)
			continue
		} else if p.isDeclared(m.place) && p.erased.Has(m.EventID) {
			continue // It is pending.
		}
		if err := p.lockOn(ctx, m.place); err != nil {
			return err
		}
		if adminRecord.EventIDs = append(adminRecord.EventIDs, m.EventID); !p.isDeclared(m.place) {
			going = append(going, m)
		}
	}
	adminRecord.EventIDs = slices.Compact(slices.Sorted(slices.Values(adminRecord.EventIDs)))
	return p.declare(adminRecord, going)
}
