package assemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// maxWaiting is how many earlier facts one fact is held against, so that a
// value which a producer never changes cannot cost quadratic time.
const maxWaiting = 256

// findRendezvous joins the facts that tell of one call from different traces.
func (m moves) findRendezvous(facts []*fact.Fact, reread map[*fact.Fact]*fact.Fact) {
	met := map[fact.Key][]*fact.Fact{}
	for _, f := range facts {
		key, ok := f.Rendezvous()
		if later := reread[f]; !ok && later != nil {
			key, ok = later.Rendezvous()
		}
		if ok {
			met[key] = append(met[key], f)
		}
	}
	for _, all := range met {
		if slices.ContainsFunc(all, isUnlinkedServer) {
			m.findHosts(all)
			continue
		}
		// Nobody else's pause may lower what a witness shows.
		byWitness := map[witness][]*fact.Fact{}
		for _, f := range all {
			byWitness[witnessOf(f)] = append(byWitness[witnessOf(f)], f)
		}
		for _, own := range byWitness {
			m.findResumptions(own)
		}
	}
}

func isPause(f *fact.Fact) bool { return f.Marks&fact.MarkPause != 0 }

// mayBePause reports whether f is a tool's span that looks like one that only paused.
func mayBePause(f *fact.Fact) bool {
	return f.Marks&(fact.MarkWaits|fact.MarkSilent|fact.MarkPause) == fact.MarkWaits|fact.MarkSilent
}

// findResumptions gives each pause the ids of what came of it: the call's run, or an answer.
func (m moves) findResumptions(facts []*fact.Fact) {
	var open, asked, answers []*fact.Fact
	for i, f := range facts {
		open, asked = open[max(0, len(open)-maxWaiting):], asked[max(0, len(asked)-maxWaiting):]
		if f.Marks&fact.MarkEndsPause != 0 && f.Report == fact.ReportNone { // it goes with the run that follows
			m[f], answers = move{}, append(answers, f)
			continue
		}
		if isPause(f) {
			if open, answers = append(open, f), nil; f.Marks&fact.MarkAsksWithin != 0 {
				asked = append(asked, f)
			}
			continue
		}
		if last := resumedBy(open, f); last != nil {
			open = slices.DeleteFunc(open, func(p *fact.Fact) bool {
				same := p == last || agree(p, f) && (p.Call == last.Call || p.Marks&last.Marks&fact.MarkAsksWithin != 0)
				if same {
					m.resume(p, f)
				}
				return same
			})
			for _, answer := range answers {
				m.resume(answer, f)
			}
		} else if f.Marks&fact.MarkEndsPause != 0 || i > 0 && repeatsError(facts[i-1], f) {
			m[f] = move{}
		} else if m[f].to == nil && slices.ContainsFunc(asked, func(p *fact.Fact) bool { return agree(p, f) }) {
			// A node that is run again gives its tools their earlier answers.
			m[f] = move{to: f, report: f.Report, marks: fact.MarkAsksWithin}
		}
		if answers = nil; mayBePause(f) {
			open = append(open, f)
		}
	}
}

// repeatsError reports whether what looks like a refusal is only the error of the tool's span before it.
func repeatsError(span, f *fact.Fact) bool {
	return f.Report == fact.ReportNote && !f.DecidesApproval() && reachOf(f) == reachNotStarted &&
		span.Report == fact.ReportAttempt && showsError(span) && span.TraceID == f.TraceID && sameTool(span, f)
}

func (m moves) resume(pause, by *fact.Fact) {
	switch {
	case pause.Decision != "" || pause.Request != "":
	case by.Get(fact.Rendezvous) == "": // an earlier release has recorded the call, and a resend adds nothing
		m[pause] = move{}
	default:
		m[pause] = move{to: by, report: pause.Report}
	}
}

// resumedBy returns the latest of the open pauses that f ends, or nil.
func resumedBy(open []*fact.Fact, f *fact.Fact) (edited *fact.Fact) {
	for _, p := range slices.Backward(open) {
		switch {
		// Without an id, only an end in another run tells a pause from a tool that returns nothing.
		case mayBePause(p) && !f.DecidesApproval() && (p.TraceID == f.TraceID || p.End > f.Start || mayBePause(f) && !named(p)):
		case agree(p, f):
			return p
		case p.Marks&fact.MarkQuoted != 0 && !named(p): // a reviewer may change the arguments
			edited = cmp.Or(edited, p)
		}
	}
	return edited
}

func agree(x, y *fact.Fact) bool {
	return (!named(x) || !named(y) || x.Call == y.Call) && !argumentsDiffer(x, y)
}

func argumentsDiffer(x, y *fact.Fact) bool {
	return differ(fingerprint(x.Get(fact.Arguments)), fingerprint(y.Get(fact.Arguments)))
}

// isUnlinkedServer reports whether f is an MCP server's span to which no trace was passed on.
func isUnlinkedServer(f *fact.Fact) bool {
	return f.Marks&(fact.MarkInner|fact.MarkWaits) == fact.MarkInner && f.Get(fact.Rendezvous) != "" && f.ParentID == [8]byte{} && !isPause(f)
}

// findHosts gives each such span to the agent's call of its tool that ended with it.
func (m moves) findHosts(facts []*fact.Fact) {
	const together = 250_000_000 // nanoseconds
	hosts := slices.DeleteFunc(slices.Clone(facts), func(f *fact.Fact) bool { return f.Marks&fact.MarkWaits == 0 })
	for _, server := range facts {
		if !isUnlinkedServer(server) || !movable(server) {
			continue
		}
		best, least := -1, int64(together)
		for i, host := range hosts[:min(len(hosts), maxWaiting)] {
			if gap := max(host.End-server.End, server.End-host.End); gap < least && host.Start <= server.End && server.Start <= host.End+together {
				best, least = i, gap
			}
		}
		if best >= 0 {
			m[server] = move{to: hosts[best], report: fact.ReportNote}
			hosts = slices.Delete(hosts, best, best+1)
		}
	}
}

// withAnswer adds the answer with which the run was resumed to a call that had paused.
func (a Action) withAnswer(context []*fact.Fact) Action {
	var paused int64 // when the last pause began
	for _, m := range a.Members {
		if isPause(m.Fact) {
			paused = max(paused, m.Start)
		}
	}
	if paused == 0 || slices.ContainsFunc(a.Members, func(m Member) bool { return m.DecidesApproval() }) {
		return a
	}
	at := slices.IndexFunc(a.Members, func(m Member) bool { return m.Report == fact.ReportAttempt && m.Start > paused })
	if at < 0 {
		return a
	}
	sources := slices.Clone(context)
	for _, m := range a.Members {
		sources = append(sources, m.Fact)
	}
	// The run that paused may have begun with the answer to another request.
	from := slices.IndexFunc(sources, func(f *fact.Fact) bool {
		v := heard(f, fact.ResumeAnswer)
		return v.Text != "" && f.Start > paused && (v.Usable() || f.Sender == a.Members[at].Sender)
	})
	if from < 0 {
		return a
	}
	decision := heard(sources[from], fact.ResumeAnswer)
	// A framework that asks does not start a rejected tool, so that answer was about something else.
	if decision.Text != string(record.ApprovalDecisionApproved) && !slices.ContainsFunc(a.Members, asksWithin) {
		return a
	}
	answer := *a.Members[at].Fact
	answer.Event, answer.End, answer.Report, answer.Status = math.MaxUint32, answer.Start, fact.ReportNone, fact.StatusUnset
	answer.Values = []fact.Value{{Field: fact.ApprovalDecision, Flags: fact.FlagInferred | decision.Flags&fact.FlagUntrusted, Text: decision.Text}}
	a.Members = slices.Insert(slices.Clone(a.Members), at+1, Member{Fact: &answer})
	return a
}

// heard returns a field's value, even if its sender's word on it does not count.
func heard(f *fact.Fact, field fact.Field) fact.Value {
	for _, v := range f.Values {
		if v.Field == field && v.Flags&fact.FlagInvalid == 0 {
			return v
		}
	}
	return fact.Value{}
}

func asksWithin(m Member) bool { return m.Marks&fact.MarkAsksWithin != 0 }

// weighPauses notes what has become of the action's pauses.
func (b *builder) weighPauses(a Action) {
	if !slices.ContainsFunc(a.Members, func(m Member) bool { return m.Marks&(fact.MarkPause|fact.MarkAsksWithin) != 0 }) {
		return
	}
	var paused, ended, approved bool
	b.asking = map[witness]bool{}
	for _, m := range a.Members {
		paused, ended = paused || isPause(m.Fact), ended || m.Report != fact.ReportNone || m.DecidesApproval()
		approved = approved || m.Get(fact.ApprovalDecision) == string(record.ApprovalDecisionApproved)
		if asksWithin(m) {
			b.asking[witnessOf(m.Fact)] = true
		}
	}
	// A yes that allows nothing still shows why its witness's own tool returned.
	for _, m := range a.Members {
		if heard(m.Fact, fact.ApprovalDecision).Text == string(record.ApprovalDecisionApproved) {
			delete(b.asking, witnessOf(m.Fact))
		}
	}
	if b.resumed = paused && ended; approved {
		b.asking = nil
	}
}
