package ledger

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Entries is a sequence of records. It ends at its first error. The entries are
// the caller's to keep.
type Entries = iter.Seq2[Entry, error]

// Finder finds the records that meet a filter. Package query has the one that there is.
type Finder interface {
	// All yields each such record, and Latest those that nothing replaces.
	All(ctx context.Context, f Filter) Entries
	Latest(ctx context.Context, f Filter) Entries
}

// executionRef starts the default evidence.manifest_ref of a record.
const executionRef = "execution:"

// Filter chooses records. A record must meet every field that is set, and one
// value of each. The zero Filter chooses all.
type Filter struct {
	// IDs are any that the function IDs yields, or "execution:" and an execution's id.
	IDs      []string             `json:"id,omitempty"`
	Types    []record.EventType   `json:"type,omitempty"`
	Findings []record.FindingCode `json:"finding,omitempty"`
	// Actors are the ids of any actor or reviewer.
	Actors        []string `json:"actor,omitempty"`
	Resources     []string `json:"resource,omitempty"`
	Organizations []string `json:"organization,omitempty"`
	// Attestations are of a record's weakest decision. A hold cannot have them.
	Attestations []record.Attestation `json:"attestation,omitempty"`
	// Since is the earliest occurred_at, and Until the first that is too late.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// More holds the conditions that only package query knows. Match ignores them,
	// and a hold cannot have them.
	More []Term `json:"more,omitempty"`
}

// Term is one condition of a Filter, under the name of its flag.
type Term struct {
	Name   string
	Values []string
}

// Terms returns the conditions that are set.
func (f *Filter) Terms() []Term {
	at := func(t time.Time) []string {
		if t.IsZero() {
			return nil
		}
		return []string{record.Time(t)}
	}
	return slices.DeleteFunc(append([]Term{
		{"id", f.IDs}, {"type", texts(f.Types)}, {"finding", texts(f.Findings)}, {"actor", f.Actors},
		{"resource", f.Resources}, {"organization", f.Organizations}, {"attestation", texts(f.Attestations)},
		{"since", at(f.Since)}, {"until", at(f.Until)},
	}, f.More...), func(t Term) bool { return len(t.Values) == 0 })
}

// IsZero reports whether the filter chooses everything.
func (f *Filter) IsZero() bool { return len(f.Terms()) == 0 }

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}

// Match reports whether the event itself meets the filter, latest or not.
func (f *Filter) Match(e *record.Event) bool {
	return oneOf(f.Types, e.EventType) && oneOf(f.Organizations, e.Scope.OrganizationRef) &&
		oneOf(f.Resources, e.RequestedAction.Resource.ID) &&
		(len(f.Findings) == 0 || slices.ContainsFunc(f.Findings, e.HasFinding)) &&
		(len(f.Attestations) == 0 || slices.Contains(f.Attestations, e.Attestation())) &&
		(len(f.Actors) == 0 || f.matchActor(e)) && (len(f.IDs) == 0 || f.matchID(e)) && f.matchTime(e)
}

func oneOf[T comparable](wanted []T, v T) bool { return len(wanted) == 0 || slices.Contains(wanted, v) }

func (f *Filter) matchActor(e *record.Event) bool {
	return slices.ContainsFunc(Actors(e), func(id string) bool { return slices.Contains(f.Actors, id) })
}

// Actors returns the ids of an event's actors and reviewers. Some may be empty.
func Actors(e *record.Event) []string {
	a := &e.Actors
	ids := []string{a.Requester.ID, a.Agent.ID, a.AccountableOwner.ID, a.DelegatedUser.ID, a.ServiceIdentity.ID, e.Approval.Reviewer.ID}
	for i := range e.OtherApprovals {
		ids = append(ids, e.OtherApprovals[i].Reviewer.ID)
	}
	return ids
}

func (f *Filter) matchID(e *record.Event) bool {
	for id := range IDs(e) {
		if slices.Contains(f.IDs, id) {
			return true
		}
	}
	return slices.Contains(f.IDs, executionRef+e.ExecutionID())
}

func (f *Filter) matchTime(e *record.Event) bool {
	if f.Since.IsZero() && f.Until.IsZero() {
		return true
	}
	at := e.Occurred()
	return (f.Since.IsZero() || !at.Before(f.Since)) && (f.Until.IsZero() || at.Before(f.Until))
}

// Indexed returns values of which the indexes hold one for each match, or nil.
func (f *Filter) Indexed() []string {
	if len(f.IDs) == 0 {
		return f.Resources
	}
	ids := slices.Clone(f.IDs)
	for _, id := range f.IDs {
		if execution, ok := strings.CutPrefix(id, executionRef); ok {
			ids = append(ids, execution)
		}
	}
	return ids
}
