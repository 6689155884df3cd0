package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"
)

// manifest is the state as of the last commit. Its file is one frame of JSON.
type manifest struct {
	Log        []segmentInfo   `json:"log"`
	Partitions []partitionInfo `json:"partitions"`
	Outbox     []batchInfo     `json:"outbox"`
	Checkpoint []byte          `json:"checkpoint"`
	// Purged are rows that have to be overwritten, and may not have been yet.
	Purged []extent `json:"purged"`
	// Serial is the last number given to an index file or a batch.
	Serial int64 `json:"serial"`
}

type segmentInfo struct {
	Number int64 `json:"number"`
	// From is where the entries begin that are not done.
	From int64 `json:"from"`
	// Size is how much was synced. Entries past it count as far as they are sound.
	Size int64 `json:"size"`
}

type partitionInfo struct {
	Expires int64 `json:"expires"`
	// Size is how much of the file is committed, and Indexed how much of that Tables cover.
	Size    int64       `json:"size"`
	Indexed int64       `json:"indexed"`
	Tables  []tableInfo `json:"tables"`
}

type tableInfo struct {
	Serial int64 `json:"serial"`
	// Level is how many times its entries have been merged.
	Level int `json:"level"`
}

type batchInfo struct {
	Serial  int64     `json:"serial"`
	Events  int       `json:"events"`
	Created time.Time `json:"created"`
}

// extent is where a row lies.
type extent struct {
	Expires int64 `json:"expires"`
	Offset  int64 `json:"offset"`
	Size    int64 `json:"size"`
}

// The suffixes of numbered files. None is .log, which clean-up jobs look for.
const (
	segmentSuffix   = ".requests"
	partitionSuffix = ".rows"
	tableSuffix     = ".index"
	batchSuffix     = ".batch"
)

func (s *Store) numbered(dir string, number int64, suffix string) string {
	return s.path(dir, fmt.Sprintf("%012d%s", number, suffix))
}

func (s *Store) segmentPath(number int64) string { return s.numbered(logName, number, segmentSuffix) }
func (s *Store) tablePath(serial int64) string   { return s.numbered(rowsName, serial, tableSuffix) }
func (s *Store) batchPath(serial int64) string   { return s.numbered(outboxName, serial, batchSuffix) }

func (s *Store) partitionPath(expires int64) string {
	return s.numbered(rowsName, expires, partitionSuffix)
}

func (s *Store) readManifest() (m manifest, err error) {
	frame, err := s.disk.Read(s.path(manifestName), 0, math.MaxInt64)
	if errors.Is(err, fs.ErrNotExist) {
		return m, missing(manifestName)
	} else if err != nil {
		return m, err
	}
	if err := json.Unmarshal(unframe(frame), &m); err != nil {
		return m, fmt.Errorf("%s is damaged; %s", manifestName, restoreHint)
	}
	// Whoever renamed it may have failed or died before this.
	return m, s.disk.SyncDir(s.path())
}

func (s *Store) writeManifest(m manifest) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if err := s.checkHome(); err != nil {
		return err
	}
	return s.disk.Replace(s.path(manifestName), appendFrame(nil, text))
}

// checkFiles refuses a state that has lost evidence. Indexes and batches can be made again.
func (s *Store) checkFiles(m manifest) error {
	sizes := map[string]int64{}
	for _, segment := range m.Log {
		sizes[s.segmentPath(segment.Number)] = segment.Size
	}
	for _, p := range m.Partitions {
		sizes[s.partitionPath(p.Expires)] = p.Size
	}
	for _, dir := range []string{logName, rowsName, outboxName} {
		if _, err := s.disk.List(s.path(dir)); errors.Is(err, fs.ErrNotExist) {
			return missing(s.path(dir))
		}
	}
	for name, want := range sizes {
		file, err := s.disk.OpenFile(name, os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			return missing(name)
		} else if err != nil {
			return err
		}
		size, err := file.Size()
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		if size < want {
			return missing(name)
		}
	}
	return nil
}
