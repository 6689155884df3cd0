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

	"github.com/spanseal/spanseal/internal/bucket"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/internal/seal"
)

// A chain's checkpoints are signed notes, back to back in numbered files, in
// the ledger and in the anchors alike. The numbers give their order, which
// times cannot, since clocks jump.
const (
	checkpointFolder = "/checkpoints"
	// checkpointFileBytes is about two days of checkpoints.
	checkpointFileBytes = 1 << 20
)

var checkpointName = regexp.MustCompile(`^([0-9]{10})\.notes$`)

func checkpointFile(chain string, number int) string {
	return fmt.Sprintf("%s%s/%010d.notes", chain, checkpointFolder, number)
}

// checkpointNumbers yields the numbers of a chain's checkpoint files from the
// given one on, in order. A bucket is asked for page at a time.
func checkpointNumbers(ctx context.Context, backend Backend, chain string, from int, page int32) iter.Seq2[int, error] {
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
func lastCheckpointNumber(ctx context.Context, backend Backend, chain string) (last int, err error) {
	var from int
	advance := func(step int) bool {
		for number, failure := range checkpointNumbers(ctx, backend, chain, from+step, 1) {
			from, err = max(from, number), failure
			return err == nil
		}
		return false
	}
	if InBucket(backend) {
		step := bucket.PageSize
		for advance(step) {
			step *= 2
		}
		for step /= 2; step >= bucket.PageSize && err == nil; step /= 2 {
			advance(step)
		}
	}
	last = -1
	for number, failure := range checkpointNumbers(ctx, backend, chain, from, bucket.PageSize) {
		last, err = number, cmp.Or(err, failure)
	}
	return last, err
}

// readNotes returns the notes of one file. It leaves out an unfinished last one.
func readNotes(ctx context.Context, backend Backend, name string) ([][]byte, error) {
	data, err := backend.Read(ctx, name, 0, 4*checkpointFileBytes)
	if err != nil {
		return nil, err
	} else if len(data) == 4*checkpointFileBytes {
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
// first, for seal.ParseCheckpoint.
func Notes(ctx context.Context, backend Backend, chain string) iter.Seq2[[]byte, error] {
	return new(NoteCursor).Next(ctx, backend, chain)
}

// CopiedNotes yields the checkpoints in a directory's files that are named
// otherwise than a writer names them, as backup and sync tools name the earlier
// copies that they keep.
func CopiedNotes(ctx context.Context, backend Backend, chain string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if InBucket(backend) {
			return
		}
		names, err := list(ctx, backend, chain+checkpointFolder)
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
func (c *NoteCursor) Next(ctx context.Context, backend Backend, chain string) iter.Seq2[[]byte, error] {
	type file struct {
		number int
		notes  [][]byte
		err    error
	}
	listed := func(yield func(file) bool) {
		for number, err := range checkpointNumbers(ctx, backend, chain, c.file, bucket.PageSize) {
			if !yield(file{number: number, err: err}) {
				return
			}
		}
	}
	read := func(f file) file {
		if f.err == nil {
			f.notes, f.err = readNotes(ctx, backend, checkpointFile(chain, f.number))
		}
		return f
	}
	return func(yield func([]byte, error) bool) {
		for f := range inorder.Map(listed, requestsAtOnce, read) {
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
	seal.Checkpoint
	Note []byte
	// file is the number of the file that it is in.
	file int
}

// Latest returns a chain's last checkpoint in a ledger or in anchors, or nil.
func Latest(ctx context.Context, backend Backend, chain string) (*Signed, error) {
	number, err := lastCheckpointNumber(ctx, backend, chain)
	if err != nil || number < 0 {
		return nil, err
	}
	return lastIn(ctx, backend, chain, number)
}

// lastIn returns the last checkpoint in a numbered file, or fs.ErrNotExist.
func lastIn(ctx context.Context, backend Backend, chain string, number int) (*Signed, error) {
	signed := &Signed{file: number}
	notes, err := readNotes(ctx, backend, checkpointFile(chain, signed.file))
	if err != nil {
		return nil, err
	}
	signed.Note = notes[len(notes)-1]
	if signed.Checkpoint, err = seal.ParseCheckpoint(signed.Note); err != nil {
		return nil, fmt.Errorf("%w: %s/%s: %w", ErrDamaged, backend, checkpointFile(chain, signed.file), err)
	}
	return signed, nil
}

// checkpointLog adds to a chain's checkpoints in one Backend. It appends only
// to a file that it made and that never failed, so nothing is ever rewritten
// and only a file's end can be torn.
type checkpointLog struct {
	backend Backend
	chain   string
	// last is the latest checkpoint, as read or written.
	last *Signed
	// size is that of last's file, or 0 if that file is not to grow.
	size int64
	// unsure is set after a failed write, which may have left a file.
	unsure bool
}

// refresh reads the latest checkpoint, and reports whether it is a new one.
func (l *checkpointLog) refresh(ctx context.Context) (bool, error) {
	found, err := Latest(ctx, l.backend, l.chain)
	if err != nil {
		return false, err
	}
	l.unsure = false
	if found != nil && l.last != nil && found.file == l.last.file && bytes.Equal(found.Note, l.last.Note) {
		return false, nil
	}
	l.last, l.size = found, 0
	return found != nil, nil
}

func (l *checkpointLog) add(ctx context.Context, signed Signed, lock bucket.Lock) (err error) {
	if signed.file = 0; l.last != nil {
		signed.file = l.last.file
	}
	if appender, ok := l.backend.(Appender); ok && l.size > 0 && l.size < checkpointFileBytes {
		err = appender.Append(checkpointFile(l.chain, signed.file), l.size, signed.Note)
	} else {
		signed.file, l.size = signed.file+1, 0
		err = createEvidence(ctx, l.backend, l.chain, checkpointFile(l.chain, signed.file), signed.Note, lock)
	}
	if err != nil {
		l.size, l.unsure = 0, true
		return err
	}
	l.last, l.size = &signed, l.size+int64(len(signed.Note))
	return nil
}
