package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// originPrefix starts a checkpoint's first line, and holds the format's version.
const originPrefix = "spanseal/v1/"

// Occasion says why a checkpoint was made.
type Occasion string

// The occasions. The recorder was not running from a stop, or from the last
// checkpoint before a start, until that start.
const (
	OccasionStart   Occasion = "start"
	OccasionRunning Occasion = "running"
	OccasionStop    Occasion = "stop"
	OccasionCommand Occasion = "command" // a command made it, not the recorder
)

var occasions = []Occasion{OccasionStart, OccasionRunning, OccasionStop, OccasionCommand}

// Checkpoint commits to the first Size records of a chain. Signed, it is a note
// in the C2SP tlog-checkpoint form, with three extension lines.
type Checkpoint struct {
	Chain    string
	Size     int64
	Root     tlog.Hash
	Time     time.Time
	KeyID    string
	Occasion Occasion
}

func (c *Checkpoint) origin() string { return originPrefix + c.Chain }

// Text returns what is signed.
func (c *Checkpoint) Text() string {
	return fmt.Sprintf("%s\n%d\n%s\ntime %s\nkey %s\noccasion %s\n",
		c.origin(), c.Size, c.Root, record.Time(c.Time), c.KeyID, c.Occasion)
}

// Sign sets KeyID and returns the signed note.
func (c *Checkpoint) Sign(key keys.Key, sign func(text []byte) ([]byte, error)) ([]byte, error) {
	c.KeyID = key.ID
	verifier, err := c.verifier(&key)
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: c.Text()}, noteSigner{verifier, sign})
}

// noteSigner takes its name and key hash from the matching verifier.
type noteSigner struct {
	note.Verifier
	sign func([]byte) ([]byte, error)
}

func (s noteSigner) Sign(text []byte) ([]byte, error) { return s.sign(text) }

func (c *Checkpoint) verifier(key *keys.Key) (note.Verifier, error) {
	encoded, err := note.NewEd25519VerifierKey(c.origin(), key.PublicKey)
	if err != nil {
		return nil, err
	}
	return note.NewVerifier(encoded)
}

// Verify checks that signed is this checkpoint, signed by key.
func (c *Checkpoint) Verify(signed []byte, key *keys.Key) error {
	verifier, err := c.verifier(key)
	if err != nil {
		return err
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if err == nil && opened.Text != c.Text() {
		return errors.New("the signature covers another text")
	}
	return err
}

// ParseCheckpoint reads a signed note. It does not check the signature.
func ParseCheckpoint(signed []byte) (Checkpoint, error) {
	text, _, _ := bytes.Cut(signed, []byte("\n\n"))
	lines := strings.Split(string(text), "\n")
	chain, ok := strings.CutPrefix(lines[0], originPrefix)
	if !ok || len(lines) != 6 {
		return Checkpoint{}, fmt.Errorf("not a checkpoint of the form %s", originPrefix)
	}
	c := Checkpoint{
		Chain:    chain,
		KeyID:    strings.TrimPrefix(lines[4], "key "),
		Occasion: Occasion(strings.TrimPrefix(lines[5], "occasion ")),
	}
	// A field that does not parse does not encode to the same text either.
	c.Size, _ = strconv.ParseInt(lines[1], 10, 64)
	c.Root, _ = tlog.ParseHash(lines[2])
	c.Time, _ = record.ParseTime(strings.TrimPrefix(lines[3], "time "))
	if c.Size < 0 || !slices.Contains(occasions, c.Occasion) || c.Text() != string(text)+"\n" {
		return Checkpoint{}, errors.New("malformed checkpoint")
	}
	return c, nil
}
