package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// Tail is the records that a revoked key signed in one chain, past its pins.
type Tail struct {
	// Pin covers the tail. It has no endorsement yet.
	Pin keys.Pin
	// Records are well formed, linked and rightly signed. Whether by the thief,
	// no program can tell. There are none if all were pruned or erased.
	Records []TailRecord
}

// TailRecord is what a person needs to look a record up.
type TailRecord struct {
	Sequence   int64
	EventID    string
	EventType  record.EventType
	RecordedAt string
}

// Tails returns the tails of one of the registry's revoked keys in the ledger at
// a location. If event ids are given, each ends its chain's tail, and other
// chains are left out.
func Tails(ctx context.Context, location string, registry *keys.Registry, key *keys.Key, through ...string) ([]Tail, error) {
	ledger, err := ledger.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	chains, err := ledger.Chains(ctx)
	if err != nil {
		return nil, err
	}
	unrevoked := amended(registry, func(key *keys.Key) { key.RevokedAt = time.Time{} })
	var tails []Tail
	for _, chain := range chains {
		s := tailSearch{key: key, unrevoked: unrevoked, through: through, pinned: key.Pinned(chain.ID)}
		if err := s.read(ctx, ledger, chain); err != nil {
			return nil, fmt.Errorf("chain %s cannot be endorsed: %w", chain.ID, err)
		}
		if s.tail.Pin.Size > 0 {
			tails = append(tails, s.tail)
		}
	}
	for _, id := range through {
		if !slices.ContainsFunc(tails, func(t Tail) bool { return t.Records[len(t.Records)-1].EventID == id }) {
			return nil, fmt.Errorf("event %q is not one that %s signed past its pins, or is the second one named in its chain", id, key.ID)
		}
	}
	return tails, nil
}

// tailSearch follows one chain from its start. It builds the tree itself, so
// that the pin covers just the lines that it has seen.
type tailSearch struct {
	key       *keys.Key
	unrevoked *keys.Registry
	through   []string
	pinned    int64
	// signedTo holds the sizes of the key's checkpoints past its pins. They need a
	// pin too, also where they end in tombstones, which name no key.
	signedTo map[int64]bool

	at      ledger.Position
	records []TailRecord
	tail    Tail
}

func (s *tailSearch) read(ctx context.Context, l *ledger.Ledger, chain ledger.Chain) error {
	s.signedTo = map[int64]bool{}
	for note, err := range ledger.Notes(ctx, l.Backend, chain.ID) {
		if err != nil {
			return err
		}
		if c, err := ledger.ParseCheckpoint(note); err == nil && c.KeyID == s.key.ID && c.Size > s.pinned {
			s.signedTo[c.Size] = true
		}
	}
	for _, segment := range chain.Segments {
		content, err := l.Read(ctx, segment, nil)
		if err != nil {
			return err
		}
		for line := range content.Lines() {
			if done, err := s.follow(line); done || err != nil {
				return err
			}
		}
	}
	if s.at.Size < s.pinned {
		return fmt.Errorf("it has %d records, but %d are pinned", s.at.Size, s.pinned)
	}
	return nil
}

func (s *tailSearch) follow(line ledger.Line) (done bool, err error) {
	entry, err := line.Follow(&s.at)
	if err != nil {
		return false, err
	}
	for _, pin := range s.key.Pins {
		if pin.Size == s.at.Size && pin.ChainID == line.Chain && pinRoot(pin) != s.at.Root() {
			return false, fmt.Errorf("its first %d records are not the pinned ones", pin.Size)
		}
	}
	ours := s.at.Size > s.pinned && entry.Record != nil && entry.Record.Integrity.Signature.KeyID == s.key.ID
	if ours {
		if failure := checkRecord(entry.Record, entry.Signed, nil, s.unrevoked); failure != nil {
			return false, fmt.Errorf("record %d: %s", line.Sequence, failure.Detail)
		}
		e := &entry.Record.AuditEvent
		s.records = append(s.records, TailRecord{e.Sequence, e.EventID, e.EventType, e.RecordedAt})
		done = slices.Contains(s.through, e.EventID)
	}
	if done || len(s.through) == 0 && (ours || s.signedTo[s.at.Size]) {
		root := s.at.Root()
		s.tail = Tail{keys.Pin{ChainID: line.Chain, Size: s.at.Size, Root: root[:]}, s.records}
	}
	return done, nil
}
