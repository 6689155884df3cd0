package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// The catalog is the operator's expectation, never a decision. So its values
// yield to what a span states, and it can make a record incomplete, but no violation.

// cataloged is what the catalog read from the spans of one call or decision. It is empty if no entry matched.
type cataloged struct{ fact.Cataloged }

func (c *cataloged) matched() bool { return c.Digest != "" }

// readCatalog joins what the catalog made of spans that tell of the same
// arguments, the weightiest first. They may know the tool by several names, and
// the earliest entry counts.
func readCatalog(facts []*fact.Fact, of fact.Field) (c cataloged) {
	var arguments string
	for _, f := range facts {
		more, ok := f.Cataloged(of)
		switch own := fingerprint(f.Get(of)); {
		case !ok:
		case !c.matched() || more.Index < c.Index:
			c.Cataloged, arguments = more, own
		case more.Index == c.Index:
			c.Rules |= more.Rules
			for _, v := range more.Values {
				// Values of other arguments would make up a call that nobody made.
				if isEffect(v) || !differ(own, arguments) {
					c.add(v)
				}
			}
			arguments = cmp.Or(arguments, own)
		}
	}
	return c
}

// readDecided is readCatalog for a decision. Only the spans that have its settled arguments may say what those were.
func (s *merger) readDecided(of fact.Field, groups ...[]*fact.Fact) cataloged {
	spans := make([]*fact.Fact, 0, 4)
	for _, group := range groups {
		for _, f := range group {
			if fingerprint(f.Get(of)) == fingerprint(s.raw(of)) {
				spans = append(spans, f)
			}
		}
	}
	return readCatalog(spans, of)
}

func isEffect(v fact.Value) bool {
	return v.Field == fact.EffectReceipt || v.Field == fact.EffectSystem
}

func (c *cataloged) add(v fact.Value) {
	name, _, isParameter := strings.Cut(v.Text, fact.Separator)
	if !slices.ContainsFunc(c.Values, func(held fact.Value) bool {
		return held.Field == v.Field && (!isParameter || strings.HasPrefix(held.Text, v.Text[:len(name)+len(fact.Separator)]))
	}) {
		c.Values = append(c.Values, v)
	}
}

// noteEntry lists the entry in the event, with its values that did not fit.
func (b *builder) noteEntry(c *cataloged) {
	for i := range c.Values {
		b.remark(&c.Values[i])
	}
	if !slices.ContainsFunc(b.entries, func(e fact.Cataloged) bool { return e.Digest == c.Digest }) {
		b.entries = append(b.entries, c.Cataloged)
	}
}

func (b *builder) listEntries(e *record.Event) {
	slices.SortFunc(b.entries, func(x, y fact.Cataloged) int { return cmp.Or(x.Index-y.Index, strings.Compare(x.Digest, y.Digest)) })
	for _, entry := range b.entries {
		var digest record.Hash
		copy(digest[:], entry.Digest)
		e.Catalog = append(e.Catalog, record.CatalogEntry{Name: entry.Name, Digest: digest.String()})
	}
}

// takeCatalog offers c's parameters as those of a group, and returns the
// resource and the amount that go beside them.
func (s *merger) takeCatalog(c cataloged, group fact.Field) (resource record.Resource, amount record.Amount) {
	if !c.matched() {
		return resource, amount
	}
	s.b.noteEntry(&c)
	for _, v := range c.Values {
		switch {
		case !v.Usable():
		case v.Field == fact.CallParameters:
			s.offer(&fact.Value{Field: group, Flags: v.Flags, Text: v.Text}, rankCatalog)
		case v.Field == fact.ResourceType:
			resource.Type = v.Text
		case v.Field == fact.ResourceID:
			if resource.ID = v.Text; v.Flags&strippedFlags != 0 {
				s.b.redact(strings.TrimSuffix(group.Spec().Path, "parameters")+"resource.id", v.Flags)
			}
		case v.Field == fact.Amount:
			amount.Value = v.Text
		case v.Field == fact.Currency:
			amount.Currency = v.Text
		}
	}
	if resource.ID == "" {
		resource.Type = ""
	}
	return resource, amount
}

// offerRequest offers what the catalog says of the action as a whole, and returns its name for it, or nil.
func (s *merger) offerRequest(a Action) (action *fact.Value) {
	read := fact.Fact{Values: s.b.requested(a)}
	stated := func(field fact.Field) bool {
		return slices.ContainsFunc(a.Members, func(m Member) bool { return states(m.Fact, field) && m.Get(field) != read.Get(field) })
	}
	for i := range read.Values {
		v := &read.Values[i]
		switch {
		case !v.Usable(), v.Field.Spec().Role == fact.RoleCall:
		// A currency or a type belongs to the catalog's amount or id, and not to another that a span states.
		case v.Field == fact.Currency && stated(fact.Amount), v.Field == fact.ResourceType && stated(fact.ResourceID):
		case v.Field == fact.Amount && read.Get(fact.Currency) != "" && stated(fact.Currency):
		case v.Field == fact.Purpose, v.Field == fact.RetentionClass:
			s.offer(v, rankDefault)
		default:
			s.offer(v, rankCatalog)
		}
	}
	return read.Find(fact.Action)
}

// replaceToolName lets the catalog name an action that spans state only by its
// tool's name, as the libraries do when they are given no other.
func (s *merger) replaceToolName(a Action, action *fact.Value) {
	if action != nil && action.Usable() && !s.disputed[fact.Action] &&
		slices.ContainsFunc(a.Members, func(m Member) bool { return m.Get(fact.Tool) == s.raw(fact.Action) }) {
		s.values[fact.Action], s.ranks[fact.Action] = action, rankCatalog
	}
}

// requested returns the values on which the action's calls agree. If it has no
// call, it returns those of what was asked about last.
func (b *builder) requested(a Action) []fact.Value {
	calls, others := make([]*fact.Fact, 0, 4), make([]*fact.Fact, 0, 4)
	for _, m := range slices.Backward(a.Members) {
		if m.Find(fact.Catalog) == nil {
			continue
		}
		if m.Report != fact.ReportNone {
			calls = append(calls, m.Fact)
		} else {
			others = append(others, m.Fact)
		}
	}
	slices.SortStableFunc(calls, func(x, y *fact.Fact) int { return strings.Compare(x.Call, y.Call) })
	var agreed []fact.Value
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].Call == calls[0].Call {
			n++
		}
		c := readCatalog(calls[:n], fact.Arguments)
		if calls = calls[n:]; len(c.Values) == 0 {
			continue
		}
		if b.noteEntry(&c); agreed == nil {
			agreed = c.Values
		} else {
			agreed = inCommon(agreed, c)
		}
	}
	if agreed != nil {
		return agreed
	}
	var fullest cataloged
	for _, of := range [...]fact.Field{fact.Arguments, fact.ApprovalArguments, fact.PolicyArguments} {
		if c := readCatalog(others, of); len(c.Values) > len(fullest.Values) {
			fullest = c
		}
	}
	if fullest.matched() {
		b.noteEntry(&fullest)
	}
	return fullest.Values
}

// inCommon returns the values that are also true of one more call. Two payments
// of 40 are no payment of 40. The first retention class stays, as the record
// might be kept less long without one.
func inCommon(values []fact.Value, c cataloged) []fact.Value {
	values = slices.DeleteFunc(values, func(v fact.Value) bool {
		return v.Field == fact.Amount || v.Field == fact.Currency || v.Field != fact.RetentionClass && !slices.Contains(c.Values, v)
	})
	isClass := func(v fact.Value) bool { return v.Field == fact.RetentionClass }
	if i := slices.IndexFunc(c.Values, isClass); i >= 0 && !slices.ContainsFunc(values, isClass) {
		values = append(values, c.Values[i])
	}
	return values
}

// addReceipt lists the receipt that the catalog read, unless a span states it.
func (b *builder) addReceipt(entry *record.Call, c *cataloged) {
	read := &fact.Fact{Values: c.Values}
	if ref := read.Get(fact.EffectReceipt); ref != "" &&
		!slices.ContainsFunc(entry.DownstreamEffects, func(e record.Effect) bool { return e.ReceiptRef == ref }) {
		b.addEffect(entry, read)
	}
}

// expect holds the attempts that ran against what their entries ask for. It
// reports whether the action is only calls that are in the catalog.
func (b *builder) expect(e *record.Event, a Action, j *judgement) (observed bool) {
	observed = len(j.calls) > 0
	for i := range j.calls {
		c := &j.calls[i]
		observed = observed && c.cataloged
		for k := range c.ran {
			try := &c.ran[k]
			rules := try.catalog.Rules
			if rules&fact.RuleNeedsPolicy != 0 && e.Policy.Decision == "" {
				b.find(record.FindingCodePolicyNotSeen, c.path())
			}
			if rules&fact.RuleNeedsApproval != 0 {
				if used, _ := b.bestApproval(j.approvals, try, false); used < 0 {
					b.find(record.FindingCodeApprovalNotSeen, c.path())
				}
			}
			if rules&(fact.RuleApprovalWhen|fact.RuleApprovalKnown) == fact.RuleApprovalWhen {
				b.find(record.FindingCodeRuleNotEvaluated, c.path())
			}
			if rules&(fact.RuleFailedWhen|fact.RuleFailureKnown) == fact.RuleFailedWhen &&
				try.status == record.CallStatusSucceeded && try.value(fact.Result) != "" {
				b.find(record.FindingCodeRuleNotEvaluated, c.path()+".status")
			}
		}
	}
	return observed && !slices.ContainsFunc(a.Members, func(m Member) bool {
		return m.Decision != "" || m.Request != "" || m.Roles()&(fact.RolePolicy|fact.RoleApproval) != 0
	})
}

// agentDefaults returns the operator's defaults for the action's agent, or nil.
// s must have been offered the catalog's values.
func (s *merger) agentDefaults(a Action, sources []source) *fact.Fact {
	if len(s.b.settings.Agents) == 0 {
		return nil
	}
	named := *s
	named.gather(sources)
	agent := named.raw(fact.AgentID)
	if named.disputed[fact.AgentID] {
		agent = ""
	}
	for _, entry := range s.b.settings.Agents {
		if (entry.Name == "" || agent != "" && fact.Matches(entry.Name, agent)) &&
			(entry.Service == "" || slices.ContainsFunc(a.Members, func(m Member) bool { return fact.Matches(entry.Service, m.Service) })) {
			return entry.Defaults
		}
	}
	return nil
}
