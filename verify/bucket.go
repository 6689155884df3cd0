package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// StepVersions checks that a bucket's objects were written once.
const StepVersions Step = "versions"

// The failures of StepVersions.
const (
	CodeObjectDeleted  Code = "object_deleted"
	CodeObjectReplaced Code = "object_replaced"
)

// places returns the ledger's storage and that of its anchors, if it has any.
func (l *ledgerCheck) places() []blob.Reader {
	if l.anchors == nil {
		return []blob.Reader{l.ledger.Backend}
	}
	return []blob.Reader{l.ledger.Backend, l.anchors}
}

// checkVersions looks for what Object Lock allows: hiding a locked object under
// a delete marker or a newer version.
func (l *ledgerCheck) checkVersions(ctx context.Context) error {
	for _, place := range l.places() {
		for object, err := range ledger.Objects(ctx, place, "") {
			if err != nil {
				return err
			}
			l.checkObject(place, object)
		}
	}
	return nil
}

func (l *ledgerCheck) checkObject(place blob.Reader, object ledger.Object) {
	l.report.step(StepVersions)
	var at Failure
	if at.ChainID, _, _ = strings.Cut(object.Name, "/"); object.Segment != nil {
		at.Sequence = &object.Segment.First
	}
	switch object.Condition {
	case ledger.ConditionDeleted:
		l.report.fail(at.with(StepVersions, CodeObjectDeleted, "%s/%s has a delete marker", place, object.Name))
	case ledger.ConditionReplaced:
		l.report.fail(at.with(StepVersions, CodeObjectReplaced, "%s/%s was written more than once", place, object.Name))
	case ledger.ConditionErasing:
		l.report.Notes = append(l.report.Notes, fmt.Sprintf(
			"an older version of %s/%s still holds removed records; if no prune or erasure is running, run the last one again", place, object.Name))
	case ledger.ConditionStray:
		l.stray(object.Name)
	}
}
