package pebble

import "context"

const (
	sliceBytes = 64 << 20 // of keys
	maxSlices  = 16
)

// tidy compacts everything once a good share of the keys is deleted. Pebble
// compacts only as it is written to, so idle state would never shrink. The work
// is at most a few keys rewritten for each one deleted.
func (db *database) tidy(ctx context.Context) error {
	// Closing a snapshot has Pebble look for blob files that have come of age for rewriting.
	if err := db.NewSnapshot().Close(); err != nil {
		return err
	}
	levels, err := db.SSTables()
	if err != nil {
		return err
	}
	var keys, tombstones, size uint64
	for _, tables := range levels {
		for i := range tables {
			if tables[i].TableStats.NumEntries == 0 {
				return nil // Pebble is still counting
			}
			size += tables[i].Size
			keys += tables[i].TableStats.NumEntries
			tombstones += tables[i].TableStats.NumDeletions
		}
	}
	deleted := db.deleted.Load()
	if garbage := max(deleted, tombstones); garbage == 0 || garbage < keys/4 {
		return nil
	}
	if err := db.Flush(); err != nil {
		return err
	}
	// In slices, so that neither shutdown nor other compactions wait for the whole.
	// Each also rewrites the upper levels, so a small database gets only one.
	start, slices := []byte{0}, min(1+size/sliceBytes, maxSlices)
	for i := range slices {
		end := append([]byte{kindRow, byte((i+1)*256/slices - 1)}, pastSlots...)
		if err := db.Compact(ctx, start, end, false); err != nil {
			return err
		}
		start = end
	}
	db.deleted.Add(-deleted)
	return nil
}
