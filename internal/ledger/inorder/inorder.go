// Package inorder runs jobs side by side and keeps their order.
package inorder

import (
	"iter"
	"slices"
)

// Requests is how many at once hide a bucket's latency.
const Requests = 32

// Map runs work on each job and yields the results in the jobs' order. At most
// width jobs are under way at once, which bounds memory. The jobs are made on
// the caller's goroutine.
func Map[Job, Result any](jobs iter.Seq[Job], width int, work func(Job) Result) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		pending := make(chan chan Result, width)
		defer func() {
			for len(pending) > 0 {
				<-<-pending
			}
		}()
		for job := range jobs {
			if len(pending) == cap(pending) && !yield(<-<-pending) {
				return
			}
			result := make(chan Result, 1)
			pending <- result
			go func() { result <- work(job) }()
		}
		for len(pending) > 0 && yield(<-<-pending) { //nolint:revive // the condition does the work
		}
	}
}

// Collect calls work for each job, Requests at once, and then use for each result
// in order, up to the first error.
func Collect[Job, Result any](jobs []Job, work func(Job) (Result, error), use func(Result) error) error {
	for next := range Map(slices.Values(jobs), Requests, func(job Job) func() error {
		result, err := work(job)
		if err != nil {
			return func() error { return err }
		}
		return func() error { return use(result) }
	}) {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

// Each is Collect for work that has no result.
func Each[Job any](jobs []Job, work func(Job) error) error {
	return Collect(jobs, func(job Job) (Job, error) { return job, work(job) }, func(Job) error { return nil })
}
