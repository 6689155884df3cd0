package check

import (
	"cmp"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
)

// switchFor returns what would show how an action's call ended. Of the
// producers that report it, one with a switch that is still off goes first.
func switchFor(a assemble.Action) (found dialect.Switch) {
	for _, m := range a.Members {
		own := dialect.SwitchOf(m.Get(fact.Producer))
		// A span that has content has the switch on already.
		if own.Setting != "" && m.Get(fact.Arguments) == "" && m.Get(fact.Result) == "" {
			return own
		}
		found.Scope = cmp.Or(found.Scope, own.Scope)
	}
	return found
}
