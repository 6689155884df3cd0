package assemble

import (
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// grant is what an approval allows. Two reviewers of one request give one grant.
type grant struct{ request, arguments string }

func (a *approval) grant() grant { return grant{a.RequestID, a.arguments} }

// allowed returns how many changes the approval covers.
func (a *approval) allowed() int {
	if a.MaxCalls == nil {
		return 1
	}
	return int(max(1, *a.MaxCalls))
}

// use is an attempt that ran on an approval, and that nothing else speaks against.
type use struct {
	call     *call
	try      *attempt
	approval *approval
}

// checkReuse counts the changes that were made on each approval, in the order of
// their times and after those of earlier actions, and returns the action's own.
func (b *builder) checkReuse(a Action, approvals []approval, uses []use) map[grant]int {
	if len(uses) == 0 {
		return nil
	}
	own, earlier := map[grant]int{}, map[grant]int{}
	for _, s := range a.earlier {
		for g, count := range s.changesSoFar(b.settings) {
			earlier[g] = max(earlier[g], count)
		}
	}
	for _, u := range changes(a, uses) {
		// A second approval in the same role allows a second change; one in another role is a second signature.
		i := slices.IndexFunc(approvals, func(other approval) bool {
			return other.granted() && other.standing >= u.approval.standing && other.RequiredRole == u.approval.RequiredRole &&
				own[other.grant()]+earlier[other.grant()] < other.allowed() && len(b.faults(&other, u.try, true)) == 0
		})
		if i >= 0 {
			own[approvals[i].grant()]++
			continue
		}
		own[u.approval.grant()]++
		// A framework's approvals of one call id cannot be told apart.
		if !u.approval.inferred {
			b.violate(record.FindingCodeApprovalReused, u.call, u.try, u.approval)
		}
	}
	return own
}

// changes returns the first attempt of each change that the evidence shows.
func changes(a Action, uses []use) (distinct []use) {
	if len(uses) > 1 {
		slices.SortStableFunc(uses, func(x, y use) int { return x.try.start.Compare(y.try.start) })
	}
	writes := writers(a, uses)
	receipts, keys := map[string]bool{}, map[string]bool{} // keys says whether each has a receipt
	var last change
	for _, u := range uses {
		next := change{use: u, receipts: u.try.receipts(), witnesses: u.try.witnesses()}
		if status := u.status(); !writes(u) || status == record.CallStatusFailed || status == record.CallStatusUnknown && next.receipts == nil {
			continue
		}
		key := u.try.value(fact.IdempotencyKey)
		receipted, keyed := keys[key]
		known := slices.ContainsFunc(next.receipts, func(r string) bool { return receipts[r] })
		if known || keyed && (!receipted || next.receipts == nil) || last.mayBe(&next) {
			last.absorb(&next)
		} else {
			distinct, last = append(distinct, u), next
		}
		for _, r := range next.receipts {
			receipts[r] = true
		}
		if key != "" {
			keys[key] = receipted || next.receipts != nil
		}
	}
	return distinct
}

// status is the attempt's, in the light of what was learnt afterwards.
func (u use) status() record.CallStatus {
	if u.try.status == record.CallStatusUnknown && u.try == &u.call.ran[len(u.call.ran)-1] {
		return u.call.status
	}
	return u.try.status
}

// writers returns the test of whether an attempt changes anything. Without a stated
// effect it must be the call that was approved, and not a look-up beside it.
func writers(a Action, uses []use) func(use) bool {
	reads := slices.ContainsFunc(a.Members, func(m Member) bool {
		return m.Get(fact.OperationClass) == string(record.OperationClassRead)
	})
	tools := map[string]bool{} // whether each has stated an effect
	for _, u := range uses {
		tools[u.call.tool] = tools[u.call.tool] || slices.ContainsFunc(u.try.spans, showsEffect)
	}
	return func(u use) bool {
		return slices.ContainsFunc(u.try.spans, showsEffect) ||
			!reads && (tools[u.call.tool] || len(tools) == 1 || slices.Contains(u.try.arguments, u.approval.arguments))
	}
}

// change is one change, as far as the attempts so far show it.
type change struct {
	use
	receipts  []string
	witnesses map[witness]bool
}

// mayBe reports whether next can be another view of c, or a retry that c may not have preceded.
func (c *change) mayBe(next *change) bool {
	if c.try == nil || c.receipts != nil && next.receipts != nil {
		return false
	}
	// An attempt that only a reconciliation shows has no witness, and no span.
	if !meet(c.witnesses, next.witnesses) {
		return true
	}
	x, y := c.try.spans[0], next.try.spans[0]
	return isChild(x, y) || isChild(y, x) ||
		c.call == next.call && (c.status() == record.CallStatusUnknown || next.status() == record.CallStatusUnknown)
}

func (c *change) absorb(next *change) {
	if c.receipts == nil {
		c.receipts = next.receipts
	}
	for w := range next.witnesses {
		c.witnesses[w] = true
	}
}

func (try *attempt) receipts() (all []string) {
	for _, f := range try.spans {
		if receipt := f.Get(fact.EffectReceipt); receipt != "" {
			all = append(all, receipt)
		}
	}
	return all
}
