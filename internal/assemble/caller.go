package assemble

import (
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// findCallers brings a client's span to the decision that the server's span under
// it names. The spans that wrap the client's follow, if they reached no other server.
func (m moves) findCallers(facts []*fact.Fact) {
	var servers []*fact.Fact
	for _, f := range facts {
		if f.Marks&fact.MarkInner != 0 && f.Decision != "" && (f.Report == fact.ReportAttempt || holdsBack(f)) {
			servers = append(servers, f)
		}
	}
	if servers == nil {
		return
	}
	spans := map[site]*fact.Fact{}
	for _, f := range facts {
		if f.Marks&fact.MarkOuter != 0 && f.Report == fact.ReportAttempt {
			spans[site{f.Organization, f.TraceID, f.SpanID, ""}] = f
		}
	}
	callers, reached := make([][]*fact.Fact, len(servers)), map[*fact.Fact]int{}
	for i, server := range servers {
		client := spans[site{server.Organization, server.TraceID, server.ParentID, ""}]
		if client == nil || !strings.HasSuffix(client.Get(fact.Tool), server.Get(fact.Tool)) {
			continue
		}
		const deepest = 8 // forged ids could form a ring
		for f := client; f != nil && movable(f) && len(callers[i]) < deepest; f = m[f].to {
			callers[i] = append(callers[i], f)
			reached[f]++
		}
	}
	for i, server := range servers {
		for _, f := range callers[i] {
			switch {
			case reached[f] > 1:
			case holdsBack(server):
				m[f] = move{to: server}
			case f.End < server.Start || f.Start > server.End: // two hosts' clocks must not make two tries of one
				m[f] = move{to: server, report: fact.ReportNote}
			default:
				m[f] = move{to: server, report: f.Report}
			}
		}
	}
}

// holdsBack reports whether f is a server's span that only asked for approval.
func holdsBack(f *fact.Fact) bool {
	return f.Report == fact.ReportNone && f.Get(fact.ApprovalDecision) == string(record.ApprovalDecisionPending)
}
