package ledger

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/blob"
)

// Condition says what an object's versions show of its past.
type Condition uint8

// The conditions.
const (
	// ConditionIntact is an object that was written once, or is no evidence.
	ConditionIntact Condition = iota
	// ConditionDeleted has a delete marker.
	ConditionDeleted
	// ConditionReplaced has a newer version.
	ConditionReplaced
	// ConditionErasing has a newer version that differs by tombstones alone, as
	// it has during a prune or an erasure, or after one that was cut short.
	ConditionErasing
	// ConditionStray is named like records, but no reader takes it for a segment.
	ConditionStray
)

// Object is an object in a bucket.
type Object struct {
	Name      string
	Condition Condition
	// Segment is what the name says. It is nil for anything but a segment.
	Segment *Segment
}

// InBucket reports whether a store is a bucket, which replicas share.
func InBucket(backend blob.Reader) bool {
	_, ok := backend.(blob.Bucket)
	return ok
}

// Objects yields a bucket's objects, deleted ones included, whose names sort
// after the given one. It yields nothing of a directory.
func Objects(ctx context.Context, backend blob.Reader, after string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		b, ok := backend.(blob.Bucket)
		if !ok {
			return
		}
		var previous string
		for history, err := range b.Histories(ctx, "", after) {
			var object Object
			if err == nil {
				object, err = Inspect(ctx, b, history)
			}
			if object.Name == previous+".zst" && object.Segment != nil && !yield(Object{Name: previous, Condition: ConditionStray}, nil) {
				return
			}
			if previous = object.Name; !yield(object, err) || err != nil {
				return
			}
		}
	}
}

// Inspect says what the versions of one object show.
func Inspect(ctx context.Context, b blob.Bucket, history []blob.Version) (Object, error) {
	object := Object{Name: history[0].Name}
	chain, file, _ := strings.Cut(object.Name, "/")
	if segment, ok := ParseSegmentName(chain, file); ok && !strings.HasPrefix(chain, ".") {
		object.Segment = &segment
	}
	switch {
	case object.Segment == nil && !checkpointName.MatchString(path.Base(file)) && !stampName.MatchString(path.Base(file)):
		if HoldsRecords(object.Name) && !history[0].Deleted {
			object.Condition = ConditionStray
		}
	case slices.ContainsFunc(history, func(v blob.Version) bool { return v.Deleted }):
		object.Condition = ConditionDeleted
	case len(history) > 1:
		object.Condition = ConditionReplaced
		if object.Segment != nil && object.Segment.Closed {
			erasing, err := isErasing(ctx, b, history)
			if erasing {
				object.Condition = ConditionErasing
			}
			return object, err
		}
	}
	return object, nil
}

// isErasing reports whether the latest version is each older one with some
// records turned into their tombstones.
func isErasing(ctx context.Context, b blob.Bucket, history []blob.Version) (bool, error) {
	var latest []Line
	for i, version := range history {
		data, err := b.ReadVersion(ctx, version, MaxSegmentBytes)
		if errors.Is(err, fs.ErrNotExist) {
			return true, nil // An erasure is removing it just now.
		} else if err != nil {
			return false, err
		}
		data, broken := decoder().DecodeAll(data, nil)
		lines := slices.Collect(Content{Data: data}.Lines())
		if i == 0 {
			latest = lines
		}
		if broken != nil || i > 0 && (slices.EqualFunc(latest, lines, Line.Equal) || !slices.EqualFunc(latest, lines, Line.StandsFor)) {
			return false, nil //nolint:nilerr // what cannot be read is no erasure
		}
	}
	return true, nil
}

// Equal reports whether two lines have the same bytes.
func (l Line) Equal(other Line) bool { return bytes.Equal(l.Bytes, other.Bytes) }

// StandsFor reports whether a line is another, or is its tombstone.
func (l Line) StandsFor(older Line) bool {
	if l.Equal(older) {
		return true
	}
	entry, err := older.Parse()
	return err == nil && bytes.Equal(bytes.TrimSpace(entry.Claims.AppendLine(nil)), l.Bytes)
}
