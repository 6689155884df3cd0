package assemble_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func TestContextThatVariesAppliesToItsOwnTurn(t *testing.T) {
	const second = time.Second
	nobody, block := request.Without("actors.requester").At(100*second), block.At(101*second)
	span := func(said attrs, from, to int) spantest.Span {
		s := a.Context(said).At(time.Duration(from) * second).Lasting(time.Duration(to-from) * second)
		s.ID = fmt.Sprint(said, from, to)
		return s
	}
	who := func(id string, from, to int) spantest.Span {
		return span(attrs{"actors.requester.id": id}, from, to)
	}
	hold := func(held bool, from, to int) spantest.Span {
		return span(attrs{"scope.legal_hold": held}, from, to)
	}
	is := func(id string, context ...spantest.Span) rule {
		return rule{send: append(context, nobody, block), kind: denied, want: map[string]string{"actors.requester": `{"id":"` + id + `"}`}}
	}
	held := func(want string, context ...spantest.Span) rule {
		return rule{send: append(context, nobody, block, who("x", 0, 1)), kind: denied, want: map[string]string{"scope.legal_hold": want}}
	}
	with := func(r rule, findings string) rule {
		r.findings = findings
		return r
	}
	parent, elsewhere, child := who("x", 500, 501), who("y", 99, 102), nobody
	elsewhere.Trace, child.Parent = "another", parent.ID
	released, under := hold(false, 90, 110), nobody
	under.Parent = released.ID
	var many spans
	for n := range 300 {
		many = append(many, span(attrs{"actors.requester.id": "x", "scope.region": strconv.Itoa(n)}, n, n+1))
	}
	check(t, map[string]rule{
		"agreed, however far":        is("x", who("x", 9000, 9001), who("x", 0, 1)),
		"agreed, however many":       is("x", many...),
		"the span that was open":     is("x", who("y", 0, 10), who("x", 10, 101), who("z", 101, 102)),
		"a turn begins as one ends":  is("x", who("y", 0, 100), who("x", 100, 200)),
		"the innermost":              is("x", who("y", 0, 1000), who("x", 90, 110), who("z", 95, 96)),
		"the outer between turns":    is("x", who("x", 0, 1000), who("y", 90, 99), who("z", 101, 110)),
		"the nearest before":         is("x", who("x", 0, 98), who("y", 50, 60), who("z", 110, 111)),
		"the nearest after":          is("x", who("y", 0, 80), who("x", 105, 106), who("z", 110, 111)),
		"a value that returns":       is("x", who("x", 0, 1), who("y", 50, 51), who("x", 99, 99), who("y", 150, 151)),
		"its own trace first":        is("x", who("x", 0, 1), elsewhere),
		"each field has its nearest": is("x", who("y", 0, 1), who("x", 50, 51), span(attrs{"scope.region": "eu"}, 99, 102)),
		"its parent first": {
			send: spans{child, block, parent, who("y", 99, 102)}, kind: denied, want: map[string]string{"actors.requester.id": `"x"`},
		},
		"two turns at once": {send: spans{nobody, block, who("x", 90, 110), who("y", 95, 120)}, kind: incomplete, findings: "conflicting_evidence"},
		"another turn's type is not taken": is("x", who("x", 99, 102),
			span(attrs{"actors.requester.id": "y", "actors.requester.type": "service"}, 0, 1)),
		"a version follows its agent": {
			send: spans{
				request.Without("components").At(100 * second), block,
				span(attrs{"actors.agent.id": "invoice_agent", "components.agent.version": "1"}, 0, 1),
				span(attrs{"actors.agent.id": "supervisor", "components.agent.version": "9"}, 99, 102),
			}, kind: denied, want: map[string]string{"components.agent.version": `"1"`},
		},
		"a hold around the parent stands": {
			send: spans{under, block, released, hold(true, 0, 1000), who("x", 0, 1)}, kind: denied, findings: "values_differ",
			want: map[string]string{"scope.legal_hold": "true"},
		},
		"a hold on another turn":        held("false", hold(true, 0, 10), hold(false, 90, 110)),
		"a hold around the turn stands": with(held("true", hold(true, 0, 1000), hold(false, 90, 110)), "values_differ"),
	})
}
