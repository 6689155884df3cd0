package verify

import (
	"iter"
	"runtime"

	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// inOrder runs work on each job, on all cores, and yields the results in the jobs' order.
func inOrder[Job, Result any](jobs iter.Seq[Job], work func(Job) Result) iter.Seq[Result] {
	return inorder.Map(jobs, 2*runtime.GOMAXPROCS(0), work)
}

// jobSize is how many signatures make a job: some milliseconds of work.
const jobSize = 128
