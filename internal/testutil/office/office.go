// Package office writes the ledger of a fictional company's four agents, for the
// demo and for the console's tests. No collector takes part: that could not sign in the past.
package office

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// round is the time between checkpoints, just short of what counts as an outage.
const round = 175 * time.Second

// Write makes keys, ledger and anchors in root, for some days up to an end. The
// recorder is down for five hours in the middle.
func Write(ctx context.Context, root string, days int, end time.Time) error {
	if _, err := keys.Init(filepath.Join(root, "keys")); err != nil {
		return err
	}
	key, err := signer.OpenKeyFile(filepath.Join(root, "keys", keys.SigningFile))
	if err != nil {
		return err
	}
	now, disk := end.UTC().AddDate(0, 0, -days), durable.Disk{FS: unsynced{durable.OS.FS}}
	w, err := writer.Open(ctx, writer.Settings{
		Ledger: dir.New(disk, filepath.Join(root, "ledger")), Anchors: dir.New(disk, filepath.Join(root, "anchors")),
		Signer: key, Now: func() time.Time { return now },
	})
	if err != nil {
		return err
	}
	outage, random := now.Add(end.Sub(now)/2), rand.New(rand.NewPCG(1, 2))
	for n := 1; now.Before(end) && err == nil; now = now.Add(round) {
		if now.After(outage) && now.Before(outage.Add(5*time.Hour)) {
			continue
		}
		var events []record.Event
		for ; random.Float64() < busy(now); n++ {
			events = append(events, action(n, now.Add(-round+time.Duration(random.IntN(160))*time.Second), random)...)
		}
		if events != nil {
			err = w.Append(ctx, events, time.Time{})
		}
		err = errors.Join(err, w.Checkpoint(ctx))
	}
	now = end
	return errors.Join(err, w.Close(ctx))
}

// busy is the chance of one more action in a round.
func busy(at time.Time) float64 {
	if weekend := at.Weekday() == time.Saturday || at.Weekday() == time.Sunday; weekend || at.Hour() < 7 || at.Hour() > 17 {
		return 0.1
	}
	return 0.45
}

// unsynced does without the thousands of syncs that weeks of checkpoints would take.
type unsynced struct{ durable.FS }

type unsyncedFile struct{ durable.File }

func (unsynced) SyncDir(string) error { return nil }
func (unsyncedFile) Sync() error      { return nil }

func (u unsynced) OpenFile(name string, flag int) (durable.File, error) {
	file, err := u.FS.OpenFile(name, flag)
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}
