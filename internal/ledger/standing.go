package ledger

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// standing holds the acts that may be obeyed. Were a thief's release or erasure
// obeyed after the revocation, the new key would sign the deletion for them.
//
// A void act may also be an honest one that awaits its endorsement. So it
// counts only for keeping records: a hold stands, and classes keep everything.
type standing struct {
	registry *keys.Registry
	// pinned is the size of the furthest pin that holds, by key id and chain.
	pinned map[[2]string]int64
	judged int

	acts []*record.Event
	// unlisted is a key that signed one of acts, and that the registry lacks.
	unlisted string
}

// update judges the acts that are new. If the registry has changed, it judges
// them all again and reports that.
func (s *standing) update(log *ActLog, signer seal.Signer) (anew bool, err error) {
	if len(log.Acts) == 0 {
		return false, nil
	}
	registry, err := signer.Registry()
	if err != nil {
		return false, err
	}
	if anew = registry != s.registry; anew {
		*s = standing{registry: registry, pinned: pinnedActs(log.Acts, registry)}
	}
	for ; s.judged < len(log.Acts); s.judged++ {
		act := &log.Acts[s.judged]
		switch event := &act.Record.AuditEvent; {
		case s.valid(act) || event.EventType == record.EventTypeLedgerHold:
			s.acts = append(s.acts, event)
		case event.EventType == record.EventTypeLedgerRetention:
			blank := *event
			blank.Ledger.Classes = duties(append(slices.Clip(s.acts), event))
			s.acts = append(s.acts, &blank)
		}
	}
	return anew, nil
}

// duties returns the classes that either of the last two lists makes mandatory, without an end.
func duties(acts []*record.Event) (classes []record.RetentionClass) {
	lists := slices.DeleteFunc(acts, func(act *record.Event) bool { return act.EventType != record.EventTypeLedgerRetention })
	for _, act := range lists[max(0, len(lists)-2):] {
		for _, class := range act.Ledger.Classes {
			if class.IsMandatory() && !slices.ContainsFunc(classes, func(c record.RetentionClass) bool { return c.Name == class.Name }) {
				class.Duration = "forever"
				classes = append(classes, class)
			}
		}
	}
	return classes
}

// Void returns those of Events that an Editor with this registry takes for void.
func (a *ActLog) Void(registry *keys.Registry) (void []*record.Event, _ error) {
	s := standing{registry: registry, pinned: pinnedActs(a.Acts, registry)}
	for i := range a.Acts {
		if act := &a.Acts[i]; !s.valid(act) {
			void = append(void, &act.Record.AuditEvent)
		}
	}
	if s.unlisted != "" {
		return nil, fmt.Errorf("%s has signed an act of this ledger, and the registry does not list that key", s.unlisted)
	}
	return void, nil
}

func (s *standing) valid(act *Entry) bool {
	signed := &act.Record.Integrity.Signature
	key := s.registry.Key(signed.KeyID)
	if key == nil {
		s.unlisted = signed.KeyID
		return true
	}
	return seal.SignedBy(act.Record, act.Signed, key.PublicKey) && (!key.Revoked() || act.Sequence < s.pinned[[2]string{key.ID, act.Chain}])
}

func pinnedActs(acts []Entry, registry *keys.Registry) map[[2]string]int64 {
	type place struct {
		chain string
		size  int64
	}
	roots := map[place][]byte{}
	for _, key := range registry.Keys {
		for _, pin := range key.Pins {
			roots[place{pin.ChainID, pin.Size}] = nil
		}
	}
	chains := map[string]seal.Position{}
	for _, act := range acts {
		at := chains[act.Chain]
		at.Add(act.Signed)
		chains[act.Chain] = at
		if _, wanted := roots[place{act.Chain, at.Size}]; wanted {
			root := at.Root()
			roots[place{act.Chain, at.Size}] = root[:]
		}
	}
	pinned := map[[2]string]int64{}
	for _, key := range registry.Keys {
		for _, pin := range key.Pins {
			if of := [2]string{key.ID, pin.ChainID}; bytes.Equal(roots[place{pin.ChainID, pin.Size}], pin.Root) {
				pinned[of] = max(pinned[of], pin.Size)
			}
		}
	}
	return pinned
}
