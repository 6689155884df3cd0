package blob

import (
	"context"
	"errors"
	"iter"
	"time"
)

// PageSize is the most names that one request lists.
const PageSize = 1000

// Bucket is a Store of objects that cannot grow, which replicas share. Of two
// Creates of one name only one succeeds, and a listing is in order and shows
// every finished put.
type Bucket interface {
	Store
	// Is reports whether other is the same place.
	Is(other Reader) bool
	// Entries yields the entries of a folder whose names sort after the given one:
	// the objects in order, and the folders among them. It asks for page at a time.
	Entries(ctx context.Context, folder, after string, page int32) iter.Seq2[Entry, error]
	// Histories yields, by name, all versions of each object whose name has the
	// prefix and sorts after the given one. The latest version comes first.
	Histories(ctx context.Context, prefix, after string) iter.Seq2[[]Version, error]
	// History is Histories for one object.
	History(ctx context.Context, name string) ([]Version, error)
	// ReadVersion returns up to limit bytes of a version, or fs.ErrNotExist.
	ReadVersion(ctx context.Context, v Version, limit int64) ([]byte, error)
	// Edit replaces an object of up to limit bytes by what edit makes of it, and
	// leaves no older version. If somebody else changes the object meanwhile, it
	// starts over, a few times. A crash can leave both versions; Edit again removes
	// the older.
	Edit(ctx context.Context, name string, limit int64, edit func([]byte) ([]byte, error)) error

	// CreateLocked is Create with a lock, which LockModeNone ignores.
	CreateLocked(ctx context.Context, name string, data []byte, lock Lock) error
	// LockLike returns a lock in the Bucket's mode or, if that is LockModeNone, in the named
	// object's. It is no shorter and no weaker than the bucket's default retention.
	LockLike(ctx context.Context, name string, lock Lock) (Lock, error)
	// SetHold sets or lifts an object's legal hold, if the bucket has locks.
	SetHold(ctx context.Context, name string, on bool) error
	// CheckUnlocked fails with ErrLocked if one of the versions cannot be removed now.
	CheckUnlocked(ctx context.Context, versions []Version) error
}

// Entry is an object, or a folder if its name ends in a slash.
type Entry struct {
	Name string
	Size int64
}

// Version is one version of an object, or a delete marker. A bucket without
// versioning has one for each object.
type Version struct {
	Name, ID, ETag  string
	Latest, Deleted bool
}

// ErrLocked means that Object Lock forbids a removal.
var ErrLocked = errors.New("locked by the bucket")

// LockMode is the Object Lock mode of new objects.
type LockMode string

// The modes. Nobody can lift a compliance lock, and an administrator can lift a
// governance lock.
const (
	LockModeCompliance LockMode = "compliance"
	LockModeGovernance LockMode = "governance"
	LockModeNone       LockMode = "none"
)

// Lock protects a new object. The zero value leaves it to the bucket's default.
type Lock struct {
	// Until is when its retention ends.
	Until time.Time
	// Mode, if set, takes the place of the Bucket's.
	Mode LockMode
	// Hold sets a legal hold.
	Hold bool
}
