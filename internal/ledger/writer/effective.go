package writer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// effective holds the admin records that may be obeyed. Were a thief's release or erasure
// obeyed after the revocation, the new key would sign the deletion for them.
//
// A void admin record may also be an honest one that awaits its endorsement. So it
// counts only for keeping records: a hold stands, and classes keep everything.
type effective struct {
	registry *keys.Registry
	// pinned is the size of the furthest pin that holds, by key id and chain.
	pinned map[[2]string]int64
	judged int

	adminRecords []*record.Event
	// unlisted is a key that signed one of adminRecords, and that the registry lacks.
	unlisted string
}

// update judges the admin records that are new. If the registry has changed, it judges
// them all again and reports that.
func (s *effective) update(log *ledger.AdminLog, by signer.Signer) (anew bool, err error) {
	if len(log.Records) == 0 {
		return false, nil
	}
	registry, err := by.Registry()
	if err != nil {
		return false, err
	}
	if anew = registry != s.registry; anew {
		*s = effective{registry: registry, pinned: pinnedSizes(log.Records, registry)}
	}
	for ; s.judged < len(log.Records); s.judged++ {
		adminRecord := &log.Records[s.judged]
		switch event := &adminRecord.Record.AuditEvent; {
		case s.valid(adminRecord) || event.EventType == record.EventTypeLedgerHold:
			s.adminRecords = append(s.adminRecords, event)
		case event.EventType == record.EventTypeLedgerRetention:
			blank := *event
			blank.Ledger.Classes = duties(append(slices.Clip(s.adminRecords), event))
			s.adminRecords = append(s.adminRecords, &blank)
		}
	}
	return anew, nil
}

// duties returns the classes that either of the last two lists makes mandatory, without an end.
func duties(adminRecords []*record.Event) (classes []record.RetentionClass) {
	lists := slices.DeleteFunc(adminRecords, func(adminRecord *record.Event) bool { return adminRecord.EventType != record.EventTypeLedgerRetention })
	for _, adminRecord := range lists[max(0, len(lists)-2):] {
		for _, class := range adminRecord.Ledger.Classes {
			if class.IsMandatory() && !slices.ContainsFunc(classes, func(c record.RetentionClass) bool { return c.Name == class.Name }) {
				class.Duration = "forever"
				classes = append(classes, class)
			}
		}
	}
	return classes
}

// Void returns those of the log's events that an Editor with this registry takes for void.
func Void(a *ledger.AdminLog, registry *keys.Registry) (void []*record.Event, _ error) {
	s := effective{registry: registry, pinned: pinnedSizes(a.Records, registry)}
	for i := range a.Records {
		if adminRecord := &a.Records[i]; !s.valid(adminRecord) {
			void = append(void, &adminRecord.Record.AuditEvent)
		}
	}
	if s.unlisted != "" {
		return nil, fmt.Errorf("%s has signed an admin record of this ledger, and the registry does not list that key", s.unlisted)
	}
	return void, nil
}

func (s *effective) valid(adminRecord *ledger.Entry) bool {
	signed := &adminRecord.Record.Integrity.Signature
	key := s.registry.Key(signed.KeyID)
	if key == nil {
		s.unlisted = signed.KeyID
		return true
	}
	return ledger.SignedBy(adminRecord.Record, adminRecord.Signed, key.PublicKey) && (!key.Revoked() || adminRecord.Sequence < s.pinned[[2]string{key.ID, adminRecord.Chain}])
}

func pinnedSizes(adminRecords []ledger.Entry, registry *keys.Registry) map[[2]string]int64 {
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
	chains := map[string]ledger.Position{}
	for _, adminRecord := range adminRecords {
		at := chains[adminRecord.Chain]
		at.Add(adminRecord.Signed)
		chains[adminRecord.Chain] = at
		if _, wanted := roots[place{adminRecord.Chain, at.Size}]; wanted {
			root := at.Root()
			roots[place{adminRecord.Chain, at.Size}] = root[:]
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
