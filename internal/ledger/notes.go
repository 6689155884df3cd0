package ledger

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// A chain's checkpoints are signed notes, back to back in numbered files, in
// the ledger and in the anchors alike. The numbers give their order, which
// times cannot, since clocks jump.
const (
	checkpointFolder = "/checkpoints"
	// CheckpointFileBytes is about two days of checkpoints.
	CheckpointFileBytes = 1 << 20
)

var checkpointName = regexp.MustCompile(`^([0-9]{10})\.notes$`)

// CheckpointFile returns the name of a numbered file of checkpoints.
func CheckpointFile(chain string, number int) string {
	return fmt.Sprintf("%s%s/%010d.notes", chain, checkpointFolder, number)
}

// checkpointNumbers yields the numbers of a chain's checkpoint files from the
// given one on, in order. A bucket is asked for page at a time.
func checkpointNumbers(ctx context.Context, backend blob.Reader, chain string, from int, page int32) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for name, err := range namesAfter(ctx, backend, chain+checkpointFolder, fmt.Sprintf("%010d", from), page) {
			var number int
			if match := checkpointName.FindStringSubmatch(name); match != nil {
				number, _ = strconv.Atoi(match[1])
			} else if err == nil {
				continue
			}
			if !yield(number, err) {
				return
			}
		}
	}
}

// lastCheckpointNumber returns the number of a chain's last checkpoint file, or
// -1. A bucket gains a file a minute, so it is searched rather than listed.
func lastCheckpointNumber(ctx context.Context, backend blob.Reader, chain string) (last int, err error) {
	var from int
	Advance := func(step int) bool {
		for number, failure := range checkpointNumbers(ctx, backend, chain, from+step, 1) {
			from, err = max(from, number), failure
			return err == nil
		}
		return false
	}
	if InBucket(backend) {
		step := blob.PageSize
		for Advance(step) {
			step *= 2
		}
		for step /= 2; step >= blob.PageSize && err == nil; step /= 2 {
			Advance(step)
		}
	}
	last = -1
	for number, failure := range checkpointNumbers(ctx, backend, chain, from, blob.PageSize) {
		last, err = number, cmp.Or(err, failure)
	}
	return last, err
}

// readNotes returns the notes of one file. It leaves out an unfinished last one.
func readNotes(ctx context.Context, backend blob.Reader, name string) ([][]byte, error) {
	data, err := backend.Read(ctx, name, 0, 4*CheckpointFileBytes)
	if err != nil {
		return nil, err
	} else if len(data) == 4*CheckpointFileBytes {
		return nil, fmt.Errorf("%w: %s/%s is too large for a file of checkpoints", ErrDamaged, backend, name)
	}
	var notes [][]byte
	var start, end int
	for line := range bytes.Lines(data) {
		end += len(line)
		if isSignature(line) && bytes.HasSuffix(line, []byte("\n")) && !isSignature(data[end:]) {
			notes, start = append(notes, data[start:end]), end
		}
	}
	last := len(notes) - 1
	if last < 0 {
		// A file is made with its first note in one step, so this is not torn.
		return [][]byte{data}, nil
	}
	if last > 0 && bytes.IndexByte(notes[last], 0) >= 0 {
		// A power cut kept the note's second block and not its first.
		return notes[:last], nil
	}
	if rest := data[start:]; !isTorn(rest) {
		notes = append(notes, rest) // It will fail, where leaving it out would hide an anchor.
	}
	return notes, nil
}

// isTorn reports whether a crash can have left this of a note: blocks of zeros, or
// less than a whole line after the empty one.
func isTorn(rest []byte) bool {
	_, signature, _ := bytes.Cut(rest, []byte("\n\n"))
	return bytes.IndexByte(rest, 0) >= 0 || bytes.IndexByte(signature, '\n') < 0
}

func isSignature(line []byte) bool { return bytes.HasPrefix(line, []byte("— ")) }

// Notes yields a chain's signed checkpoints in a ledger or in anchors, oldest
// first, for ParseCheckpoint.
func Notes(ctx context.Context, backend blob.Reader, chain string) iter.Seq2[[]byte, error] {
	return new(NoteCursor).Next(ctx, backend, chain)
}

// CopiedNotes yields the checkpoints in a directory's files that are named
// otherwise than a writer names them, as backup and sync tools name the earlier
// copies that they keep.
func CopiedNotes(ctx context.Context, backend blob.Reader, chain string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if InBucket(backend) {
			return
		}
		names, err := blob.List(ctx, backend, chain+checkpointFolder)
		for i := 0; i < len(names) && err == nil; i++ {
			name := names[i]
			if !strings.Contains(name, ".notes") || checkpointName.MatchString(name) ||
				name[0] == '.' || strings.HasSuffix(name, "/") || strings.HasSuffix(name, durable.TempSuffix) {
				continue
			}
			var notes [][]byte
			notes, err = readNotes(ctx, backend, chain+checkpointFolder+"/"+name)
			for _, note := range notes {
				if !yield(note, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// NoteCursor remembers how far a chain's checkpoints have been read.
type NoteCursor struct{ file, notes int }

// Next is Notes for those that it has not yielded before.
func (c *NoteCursor) Next(ctx context.Context, backend blob.Reader, chain string) iter.Seq2[[]byte, error] {
	type file struct {
		number int
		notes  [][]byte
		err    error
	}
	listed := func(yield func(file) bool) {
		for number, err := range checkpointNumbers(ctx, backend, chain, c.file, blob.PageSize) {
			if !yield(file{number: number, err: err}) {
				return
			}
		}
	}
	read := func(f file) file {
		if f.err == nil {
			f.notes, f.err = readNotes(ctx, backend, CheckpointFile(chain, f.number))
		}
		return f
	}
	return func(yield func([]byte, error) bool) {
		for f := range inorder.Map(listed, inorder.Requests, read) {
			if f.err != nil {
				yield(nil, f.err)
				return
			} else if f.number > c.file {
				*c = NoteCursor{file: f.number}
			}
			for c.notes < len(f.notes) {
				if c.notes++; !yield(f.notes[c.notes-1], nil) {
					return
				}
			}
		}
	}
}

// Signed is a checkpoint with its note. The signature has not been checked.
type Signed struct {
	Checkpoint
	Note []byte
	// File is the number of the file that it is in.
	File int
}

// Latest returns a chain's last checkpoint in a ledger or in anchors, or nil.
func Latest(ctx context.Context, backend blob.Reader, chain string) (*Signed, error) {
	number, err := lastCheckpointNumber(ctx, backend, chain)
	if err != nil || number < 0 {
		return nil, err
	}
	return LastIn(ctx, backend, chain, number)
}

// LastIn returns the last checkpoint in a numbered file, or fs.ErrNotExist.
func LastIn(ctx context.Context, backend blob.Reader, chain string, number int) (*Signed, error) {
	signed := &Signed{File: number}
	notes, err := readNotes(ctx, backend, CheckpointFile(chain, signed.File))
	if err != nil {
		return nil, err
	}
	signed.Note = notes[len(notes)-1]
	if signed.Checkpoint, err = ParseCheckpoint(signed.Note); err != nil {
		return nil, fmt.Errorf("%w: %s/%s: %w", ErrDamaged, backend, CheckpointFile(chain, signed.File), err)
	}
	return signed, nil
}
