// Package inorder runs jobs side by side and keeps their order.
package inorder

import "iter"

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
