package retention

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// roundSize is how many records are decided on at once. It bounds memory, and
// each round costs a pass over the indexes.
const roundSize = 25_000

// member is what a decision needs to know of a record.
type member struct {
	place
	Summary
	tombstone ledger.Tombstone
	// intact says that the record has its hash, and is where it says it is.
	intact            bool
	action, execution string
	replaces          []string
	links             []ledger.ApprovalLink
	// aliases are the action ids under which its approvals are recorded if they come without decision_id.
	aliases []string
	// scopeHold is the hold that its own scope.legal_hold is, if that is in force.
	scopeHold *Hold
	// end is when its class's duration ends. The zero time is never.
	end                     time.Time
	held, expired, mandated bool
}

// Summary describes a record to someone who is asked about it.
type Summary struct {
	EventID                  string
	Type                     record.EventType
	Occurred                 time.Time
	Class, Request, Resource string
}

func (v *view) member(entry *ledger.Entry) *member {
	e, claims := &entry.Record.AuditEvent, &entry.Claims
	m := &member{
		place:     place{entry.Chain, entry.Sequence},
		Summary:   Summary{e.EventID, e.EventType, e.Occurred(), e.Scope.RetentionClass, e.RequestedAction.Action, e.RequestedAction.Resource.ID},
		tombstone: *claims,
		intact:    claims.RecordHash == entry.Signed.String() && claims.ChainID == entry.Chain && claims.Sequence == entry.Sequence,
		action:    e.Correlation.ActionID, execution: e.ExecutionID(), replaces: e.Replaces(), links: ledger.ApprovalLinks(e),
		aliases: aliasesOf(e),
	}
	if v.released.leaves(e) {
		m.scopeHold = new(scopeHold(e))
	}
	m.held = m.scopeHold != nil || slices.ContainsFunc(v.holds, func(h Hold) bool { return h.Filter.Match(e) })
	// Two clocks must agree: a span cannot be backdated into an early end, nor
	// a record by a collector whose clock was wrong.
	recorded, err := record.ParseTime(e.RecordedAt)
	if end, ends := v.durations[m.Class].End(slices.MaxFunc([]time.Time{recorded, m.Occurred}, time.Time.Compare)); ends && err == nil {
		m.end, m.expired = end, end.Before(v.now)
	}
	m.mandated = v.mandatory[m.Class] && !m.expired
	return m
}

// aliasesOf returns the action ids of an event's approval requests and, while an answer
// may still come for one of them, of its calls.
func aliasesOf(e *record.Event) (ids []string) {
	add := func(kind record.IDKind, id string) {
		if id != "" {
			ids = append(ids, record.ActionID(e.Scope.OrganizationRef, e.ExecutionID(), kind, id))
		}
	}
	add(record.IDKindRequest, e.Approval.RequestID)
	for i := range e.OtherApprovals {
		add(record.IDKindRequest, e.OtherApprovals[i].RequestID)
	}
	if e.Unresolved() || e.HasFinding(record.FindingCodeApprovalNotSeen) {
		for i := range e.Lineage.Steps {
			add(record.IDKindCall, e.Lineage.Steps[i].CallID)
		}
	}
	return ids
}

// groups joins values into disjoint sets.
type groups map[uint64]uint64

func (g groups) root(v uint64) uint64 {
	for {
		parent, ok := g[v]
		if !ok {
			return v
		}
		if grandparent, ok := g[parent]; ok {
			g[v] = grandparent
		}
		v = parent
	}
}

func (g groups) join(a, b uint64) {
	if a, b = g.root(a), g.root(b); a != b {
		g[a] = b
	}
}

var idSeed = maphash.MakeSeed()

func node(id string) uint64 { return maphash.String(idSeed, id) }

// kin is some records, with all the others that belong with them.
//
// The records of one action share an action id, or replace each other. A family
// is wider: it also has the approvals linked to those, and whatever else these
// are linked to. An erasure takes an action; a hold on any record keeps its family,
// and so does a mandatory class.
type kin struct {
	seeds   []*member
	members map[place]*member
	actions groups
	// families joins what actions does, and more.
	families groups
	// heldFamilies holds the roots of those with a held member.
	heldFamilies map[uint64]bool
	// duties holds, by root, the member that a mandatory class keeps longest.
	duties map[uint64]*member
}

func (k *kin) action(m *member) uint64 { return k.actions.root(node(m.EventID)) }
func (k *kin) family(m *member) uint64 { return k.families.root(node(m.EventID)) }
func (k *kin) isHeld(m *member) bool   { return k.heldFamilies[k.family(m)] }

// duty returns the record whose mandatory class keeps m from erasure, or nil.
func (k *kin) duty(m *member) *member { return k.duties[k.family(m)] }

func (k *kin) add(m *member) {
	k.members[m.place] = m
	self := node(m.EventID)
	for _, id := range append([]string{m.action}, m.replaces...) {
		if id != "" {
			k.actions.join(self, node(id))
			k.families.join(self, node(id))
		}
	}
	for _, link := range m.links {
		k.families.join(self, uint64(link))
	}
}

// rootsOf returns the set of the seeds' actions or families.
func (k *kin) rootsOf(root func(*member) uint64) map[uint64]bool {
	roots := make(map[uint64]bool, len(k.seeds))
	for _, seed := range k.seeds {
		roots[root(seed)] = true
	}
	return roots
}

// gather follows the indexes from the seeds until their families are whole.
func (v *view) gather(ctx context.Context, seeds []*member) (*kin, error) {
	k := &kin{seeds: seeds, members: map[place]*member{}, actions: groups{}, families: groups{}, heldFamilies: map[uint64]bool{}, duties: map[uint64]*member{}}
	for _, seed := range seeds {
		k.add(seed)
	}
	asked := map[string]bool{"": true}
	for {
		var ids []string
		wanted, have := k.rootsOf(k.family), ledger.Places{}
		for _, m := range k.members {
			have.Add(m.chain, m.sequence)
			for _, id := range append([]string{m.EventID, m.action, m.execution}, m.replaces...) {
				if !asked[id] && wanted[k.family(m)] {
					asked[id], ids = true, append(ids, id)
				}
			}
		}
		if ids == nil {
			break
		}
		for entry, err := range v.editor.Ledger.Search(ctx, ledger.NewQuery(ids...).Besides(have), v.segments) {
			if err != nil {
				return nil, err
			}
			if entry.Record != nil && k.members[place{entry.Chain, entry.Sequence}] == nil {
				k.add(v.member(&entry))
			}
		}
	}
	for _, m := range k.members {
		if m.held {
			k.heldFamilies[k.family(m)] = true
		}
		if longest := k.duties[k.family(m)]; m.mandated && (longest == nil || outlasts(m.end, longest.end)) {
			k.duties[k.family(m)] = m
		}
	}
	return k, nil
}

// inRounds has decide rule on the records that pass a test, some at a time, each
// time with their kin. A record can be kin in several rounds.
func (v *view) inRounds(ctx context.Context, entries ledger.Entries, test func(*ledger.Entry, *member) bool, decide func(*kin) error) error {
	var seeds []*member
	flush := func() error {
		k, err := v.gather(ctx, seeds)
		if err != nil || len(seeds) == 0 {
			return err
		}
		seeds = nil
		return decide(k)
	}
	for entry, err := range entries {
		if err != nil {
			return err
		}
		if entry.Record == nil || ledger.ClassOf(entry.Chain) == ledger.ClassLedger {
			continue
		}
		if m := v.member(&entry); test == nil || test(&entry, m) {
			seeds = append(seeds, m)
		}
		if len(seeds) == roundSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}
