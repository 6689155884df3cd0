package ledger

import (
	"slices"

	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// requestsAtOnce hides a bucket's latency.
const requestsAtOnce = 32

// outcome is what one of several requests gave.
type outcome[T any] struct {
	value T
	err   error
}

// together calls work for each job, several at once, and then use for each result
// in order, up to the first error.
func together[Job, Result any](jobs []Job, work func(Job) (Result, error), use func(Result) error) error {
	for done := range inorder.Map(slices.Values(jobs), requestsAtOnce, func(job Job) outcome[Result] {
		value, err := work(job)
		return outcome[Result]{value, err}
	}) {
		if done.err == nil {
			done.err = use(done.value)
		}
		if done.err != nil {
			return done.err
		}
	}
	return nil
}

// Select returns the segments that pass a test which reads their indexes. It runs
// several tests at once.
func Select(segments []Segment, test func(Segment) bool) (kept []Segment) {
	next := 0
	for passed := range inorder.Map(slices.Values(segments), requestsAtOnce, test) {
		if next++; passed {
			kept = append(kept, segments[next-1])
		}
	}
	return kept
}

// each is together for work that has no result.
func each[Job any](jobs []Job, work func(Job) error) error {
	return together(jobs, func(job Job) (struct{}, error) { return struct{}{}, work(job) }, func(struct{}) error { return nil })
}
