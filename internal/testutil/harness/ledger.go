package harness

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// EachEvent calls visit for each event in the site's ledger, which may be in
// use or not yet exist.
func (s *Site) EachEvent(ctx context.Context, visit func(*record.Event)) error {
	return EachEvent(ctx, filepath.Join(s.Dir, "data", "ledger"), visit)
}

// EachEvent calls visit for each event in the ledger at a location.
func EachEvent(ctx context.Context, location string, visit func(*record.Event)) error {
	l, err := ledger.Open(ctx, location)
	if errors.Is(err, ledger.ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	chains, err := l.Chains(ctx)
	if err != nil {
		return err
	}
	for _, chain := range chains {
		for _, segment := range chain.Segments {
			content, err := l.Read(ctx, segment, nil)
			if err != nil {
				return err
			}
			for line := range content.Lines() {
				entry, err := line.Parse()
				if err != nil {
					return err
				}
				if entry.Record != nil {
					visit(&entry.Record.AuditEvent)
				}
			}
		}
	}
	return nil
}

// Events returns the events in the site's ledger, in order.
func (s *Site) Events(ctx context.Context) (events []*record.Event, err error) {
	err = s.EachEvent(ctx, func(e *record.Event) { events = append(events, e) })
	return events, err
}

// Latest returns the events of actions that no other event replaces.
func Latest(events []*record.Event) []*record.Event {
	replaced := map[string]bool{}
	for _, e := range events {
		for _, id := range e.Replaces() {
			replaced[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *record.Event) bool {
		return replaced[e.EventID] || !e.EventType.IsAction()
	})
}
