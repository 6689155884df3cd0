package state

import (
	"bytes"
	"math"
	"time"
)

// PartitionSize is the length of a stored partition: its execution, then its id.
const PartitionSize = len(Execution{}) + len(Partition{}.ID)

// Compare orders partitions as their stored forms are ordered.
func (t Partition) Compare(other Partition) int {
	if c := bytes.Compare(t.Execution[:], other.Execution[:]); c != 0 {
		return c
	}
	return bytes.Compare(t.ID[:], other.ID[:])
}

// AppendPartitions appends the stored form of partitions.
func AppendPartitions(b []byte, partitions ...Partition) []byte {
	for i := range partitions {
		b = append(append(b, partitions[i].Execution[:]...), partitions[i].ID[:]...)
	}
	return b
}

// ParsePartition reads the stored partition at the start of b.
func ParsePartition(b []byte) (t Partition) {
	copy(t.ID[:], b[copy(t.Execution[:], b):])
	return t
}

// ParsePartitions reads what AppendPartitions wrote.
func ParsePartitions(b []byte) []Partition {
	partitions := make([]Partition, len(b)/PartitionSize)
	for i := range partitions {
		partitions[i] = ParsePartition(b[i*PartitionSize:])
	}
	return partitions
}

// Nanos is the stored form of a time: nanoseconds since 1970. Earlier times
// become 1970 and those after 2262 become 2262, so order is kept, and one can
// be added to any result.
func Nanos(t time.Time) int64 {
	return min(max(int64(t.Sub(time.Unix(0, 0))), 0), math.MaxInt64-1)
}
