package verify

import (
	"iter"
	"runtime"
)

// inOrder runs work on each job, on all cores, and yields the results in the
// jobs' order. Only a few jobs are under way at once, which bounds memory. The
// jobs are made on the caller's goroutine.
func inOrder[Job, Result any](jobs iter.Seq[Job], work func(Job) Result) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		pending := make(chan chan Result, 2*runtime.GOMAXPROCS(0))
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

// jobSize is how many signatures make a job: some milliseconds of work.
const jobSize = 128
