package state

import (
	"bytes"
	"math"
	"time"
)

// ThreadSize is the length of a stored thread: its execution, then its id.
const ThreadSize = len(Execution{}) + len(Thread{}.ID)

// Compare orders threads as their stored forms are ordered.
func (t Thread) Compare(other Thread) int {
	if c := bytes.Compare(t.Execution[:], other.Execution[:]); c != 0 {
		return c
	}
	return bytes.Compare(t.ID[:], other.ID[:])
}

// AppendThreads appends the stored form of threads.
func AppendThreads(b []byte, threads ...Thread) []byte {
	for i := range threads {
		b = append(append(b, threads[i].Execution[:]...), threads[i].ID[:]...)
	}
	return b
}

// ParseThread reads the stored thread at the start of b.
func ParseThread(b []byte) (t Thread) {
	copy(t.ID[:], b[copy(t.Execution[:], b):])
	return t
}

// ParseThreads reads what AppendThreads wrote.
func ParseThreads(b []byte) []Thread {
	threads := make([]Thread, len(b)/ThreadSize)
	for i := range threads {
		threads[i] = ParseThread(b[i*ThreadSize:])
	}
	return threads
}

// Nanos is the stored form of a time: nanoseconds since 1970. Earlier times
// become 1970 and those after 2262 become 2262, so order is kept, and one can
// be added to any result.
func Nanos(t time.Time) int64 {
	return min(max(int64(t.Sub(time.Unix(0, 0))), 0), math.MaxInt64-1)
}
