package retention_test

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

func TestEraseTakesTheWholeActionAndNoMore(t *testing.T) {
	s := newSite(t)
	events := actions("long", 1, 12)
	target, neighbour := events[0], &events[2]
	neighbour.Correlation.ExecutionID = target.Correlation.ExecutionID
	amended, approval := amend(target, 900), looseApproval(target, 901)
	amended.Scope.RetentionClass, amended.Correlation.Supersedes = "short", ids(events[7])
	s.Write(t, append(events[:12:12], amended, approval)...)

	// A takeover wrote the same event to another writer's chain.
	require.NoError(t, os.Remove(s.file("ledger.json")))
	s.Write(t, target)

	call := target.ToolCalls[0].CallID
	inIndex := string(binary.BigEndian.AppendUint32(nil, uint32(xxhash.Sum64String(call)>>26)))
	require.True(t, s.holds(inIndex))
	plan := s.run(s.erasing(ledger.Filter{IDs: []string{call}}))
	assert.EqualValues(t, 5, plan.Records)
	assert.ElementsMatch(t, ids(slices.Concat(events[1:7], events[8:])...), s.kept())
	for _, trace := range []string{call, inIndex, target.RequestedAction.Resource.ID, target.Approval.RequestID, events[7].Policy.DecisionID} {
		assert.False(t, s.holds(trace), "%q is left", trace)
	}
	assert.Equal(t, "request 9", s.valid().Omissions[0].Reason)
	assert.Zero(t, s.run(s.erasing(ledger.Filter{IDs: []string{call}})).Records)
}

func TestATypeChoosesByTheLatestRecord(t *testing.T) {
	s := newSite(t)
	denied, other := actions("long", 0, 1)[0], actions("long", 10, 1)[0]
	completed := actions("long", 3, 1)[0]
	completed.Correlation.ParentEventID = denied.EventID
	s.Write(t, denied, other, completed)
	s.run(s.erasing(ledger.Filter{Types: []record.EventType{record.EventTypeActionDenied}}))
	assert.ElementsMatch(t, ids(denied, completed), s.kept())
}

func TestLateSpansDoNotBringAnActionBack(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	events := actions("long", 1, 4)
	erased, joined := events[0], events[2]
	w := s.Start(t)
	require.NoError(t, w.Append(ctx, events[:3], time.Time{}))
	s.run(s.erasing(byResource(erased)))

	late, approval := amend(erased, 900), looseApproval(erased, 901)
	approval.Correlation.ActionID = erased.Correlation.ActionID
	link := amend(joined, 902)
	link.Correlation.Supersedes = ids(late)
	for range 2 {
		require.NoError(t, w.Append(ctx, []record.Event{erased, late, approval, link, events[3]}, time.Time{}))
	}
	require.NoError(t, w.Abandon())
	s.Write(t, link, amend(link, 903))

	assert.ElementsMatch(t, ids(events[1:]...), s.kept())
	assert.False(t, s.holds(erased.Correlation.ExecutionID))
	var withheld []int64
	for _, omission := range s.valid().Omissions {
		withheld = append(withheld, omission.Withheld)
	}
	assert.Equal(t, []int64{0, 3, 1}, withheld)
	assert.Zero(t, s.run(s.erasing(byResource(erased))).Records, "the other action's earlier record stays")
}

func TestALateApprovalWithOnlyItsRequestIDIsWithheld(t *testing.T) {
	s, events := newSite(t), actions("long", 1, 2)
	s.Write(t, events...)
	s.run(s.erasing(byResource(events[0])))

	late := []record.Event{looseApproval(events[0], 901), looseApproval(events[1], 902)}
	for i, e := range late {
		span := fact.Fact{Organization: e.Scope.OrganizationRef, Execution: e.Correlation.ExecutionID, Request: e.Approval.RequestID}
		late[i].Correlation.ActionID = span.Home().ActionID()
	}
	s.Write(t, late...)
	assert.ElementsMatch(t, ids(events[1], late[1]), s.kept())
	s.valid()
}

func TestAnErasureCoversOnlySpansThatBeganBeforeIt(t *testing.T) {
	s, events := newSite(t), actions("long", 3, 2)
	s.Write(t, events...)
	s.run(s.erasing(byResource(events[0])))

	// These come after the processor has forgotten the action, and so have no parent.
	late, rerun := actions("long", 5, 1)[0], actions("long", 6, 1)[0]
	late.Correlation, late.OccurredAt = events[0].Correlation, record.Time(s.Now.Add(-time.Millisecond))
	rerun.Correlation, rerun.OccurredAt = events[0].Correlation, record.Time(s.Now.Add(time.Millisecond))
	s.Now = s.Now.Add(time.Hour)
	s.Write(t, late, rerun, amend(rerun, 900))
	want := ids(rerun, amend(rerun, 900))
	assert.Equal(t, append(ids(events[1]), want...), s.kept())

	s.run(s.erasing(byResource(events[1])))
	assert.Equal(t, want, s.kept(), "another erasure does not take the later run for a straggler")
}

func TestAnAmendmentBetweenPlanAndErasureGoesToo(t *testing.T) {
	s := newSite(t)
	events := actions("long", 1, 2)
	s.Write(t, events...)
	keeper := s.keeper()
	plan, err := s.erasing(byResource(events[0]))(keeper)
	require.NoError(t, err)
	s.Write(t, amend(events[0], 900))
	_, err = keeper.Apply(t.Context(), plan)
	require.NoError(t, err)
	assert.Equal(t, ids(events[1]), s.kept())
	s.valid()
}

func TestWhileACollectorWrites(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	events, w := actions("long", 0, 120), s.Start(t)
	written := make(chan int, len(events))
	var writing sync.WaitGroup
	writing.Go(func() {
		defer close(written)
		for i := range events {
			assert.NoError(t, w.Append(ctx, events[i:i+1], time.Time{}))
			if i%12 == 0 {
				written <- i
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	want := ids(events...)
	for i := range written {
		assert.EqualValues(t, 1, s.run(s.erasing(byResource(events[i]))).Records)
		want = slices.DeleteFunc(want, func(id string) bool { return id == events[i].EventID })
	}
	writing.Wait()
	require.NoError(t, w.Close(ctx))
	assert.Equal(t, want, s.kept())
	s.valid()
}

// tombstoneOf replaces line n of a segment by its tombstone, which edit may change.
func tombstoneOf(t *testing.T, n int, edit func(*ledger.Tombstone)) func(string) string {
	return func(text string) string {
		lines := slices.Collect(strings.Lines(text))
		entry, err := ledger.Line{Bytes: []byte(strings.TrimSpace(lines[n]))}.Parse()
		require.NoError(t, err)
		edit(&entry.Claims)
		lines[n] = string(entry.Claims.AppendLine(nil))
		return strings.Join(lines, "")
	}
}

func TestVerifyAcceptsOnlyDeclaredGaps(t *testing.T) {
	const segment, adminRecords = "long-*/*.jsonl", "ledger-*/*.jsonl"
	asItIs := func(*ledger.Tombstone) {}
	for name, test := range map[string]struct {
		harm func(site)
		want verify.Code
	}{
		"undeclared gap":         {func(s site) { s.edit(segment, tombstoneOf(s.t, 0, asItIs)) }, verify.CodeUndeclaredGap},
		"a declared gap widened": {func(s site) { s.edit(segment, tombstoneOf(s.t, 2, asItIs)) }, verify.CodeUndeclaredGap},
		"forged tombstone": {func(s site) {
			s.edit(segment, tombstoneOf(s.t, 1, func(t *ledger.Tombstone) { t.EventID = "evt_" + strings.Repeat("0", 32) }))
		}, verify.CodeTombstoneMismatch},
		"a tombstone with another hash": {func(s site) {
			s.edit(segment, tombstoneOf(s.t, 1, func(t *ledger.Tombstone) { t.RecordHash = record.Hash{}.String() }))
		}, verify.CodeTombstoneMismatch},
		"a tombstone with a payload": {func(s site) {
			s.edit(segment, func(text string) string {
				return strings.Replace(text, `"sequence":1}}`, `"sequence":1},"audit_event":{}}`, 1)
			})
		}, verify.CodeMalformedRecord},
		"the declaration changed": {func(s site) {
			s.edit(adminRecords, func(text string) string { return strings.Replace(text, `"count":1`, `"count":2`, 1) })
		}, verify.CodeUndeclaredGap},
		"the declaration removed": {func(s site) { s.edit(adminRecords, tombstoneOf(s.t, 0, asItIs)) }, verify.CodeUndeclaredGap},
		"the declaration gone":    {func(s site) { require.NoError(s.t, os.RemoveAll(s.file("ledger-*"))) }, verify.CodeUndeclaredGap},
		"declared with a stranger's key": {func(s site) {
			forge(s, record.EventTypeLedgerErase, func() record.Act {
				var digest ledger.RangeDigest
				var gone ledger.Tombstone
				s.edit(segment, tombstoneOf(s.t, 0, func(t *ledger.Tombstone) { digest.Add(t); gone = *t }))
				return record.Act{Reason: "mine", Ranges: []record.Range{{ChainID: gone.ChainID, Count: 1, Digest: digest.String()}}}
			}())
		}, verify.CodeUndeclaredGap},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			events := actions("long", 0, 3)
			s.Write(t, events...)
			s.run(s.erasing(byResource(events[1])))
			test.harm(s)
			report := s.verify()
			assert.True(t, slices.ContainsFunc(report.Failures, func(f verify.Failure) bool { return f.Code == test.want }), "%+v", report.Failures)
		})
	}
}

// forge appends an admin record that is well linked, and signed by another site's key.
func forge(s site, kind record.EventType, adminRecord record.Act) {
	signer := newSite(s.t).Settings.Signer
	key, err := signer.Key(s.t.Context())
	require.NoError(s.t, err)
	s.edit("ledger-*/*.jsonl", func(text string) string {
		var at ledger.Position
		var chain string
		for line := range strings.Lines(text) {
			r, hash, err := record.Parse([]byte(line))
			require.NoError(s.t, err)
			at.Add(hash)
			chain = r.Integrity.ChainID
		}
		var batch writer.Batch
		batch.Reset(chain, &at, key, s.Now)
		_, err := batch.Add(&record.Event{EventID: "evt_" + strings.Repeat("f", 32), EventType: kind, OccurredAt: record.Time(s.Now), Ledger: adminRecord})
		require.NoError(s.t, err)
		require.NoError(s.t, batch.Sign(s.t.Context(), signer))
		return text + string(batch.Lines)
	})
}

func TestNothingIsRemovedOnBadGrounds(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(site, string)
		want error
	}{
		"a wrong key": {func(s site, _ string) { s.Settings.Signer = newSite(s.t).Settings.Signer }, signer.ErrWrongKey},
		"another ledger's anchors": {func(s site, _ string) {
			other := newSite(s.t)
			other.Write(s.t, actions("long", 0, 1)...)
			s.Settings.Anchors = other.Settings.Anchors
		}, writer.ErrBehind},
		"a hold cut off": {func(s site, _ string) {
			s.edit("ledger-*/*.jsonl", func(text string) string { return text[:strings.IndexByte(text, '\n')+1] })
			require.NoError(s.t, os.RemoveAll(s.file("ledger-*/checkpoints")))
		}, writer.ErrBehind},
		"all acts gone": {func(s site, _ string) { require.NoError(s.t, os.RemoveAll(s.file("ledger-*"))) }, writer.ErrBehind},
		"a forged release": {func(s site, hold string) {
			forge(s, record.EventTypeLedgerRelease, record.Act{Reason: "mine", Holds: []string{hold}})
		}, signer.ErrWrongKey},
		"a record changed to escape its hold": {func(s site, _ string) {
			s.edit("short-*/*.jsonl", func(text string) string { return strings.Replace(text, "inv_000001", "inv_999999", 1) })
		}, ledger.ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			events := actions("short", 0, 3)
			s.Write(t, events...)
			s.publish(classes...)
			hold, _ := s.hold(byResource(events[1]))
			s.Now = s.Now.AddDate(1, 0, 0)
			test.harm(s, hold)
			before := xxhash.Sum64String(s.text(s.Ledger))
			_, err := s.try(s.pruning)
			require.ErrorIs(t, err, test.want)
			assert.Equal(t, before, xxhash.Sum64String(s.text(s.Ledger)), "the ledger was changed")
		})
	}
}

func TestTheFirstActNeedsTheLedgersKey(t *testing.T) {
	s := newSite(t)
	s.Write(t, actions("short", 0, 1)...)
	s.Settings.Signer = newSite(t).Settings.Signer
	_, _, err := s.keeper().Hold(t.Context(), ledger.Filter{}, "case 7")
	require.ErrorIs(t, err, signer.ErrWrongKey)
	s.valid()
}

func TestAMandatoryClassKeepsWholeActionsForItsDuration(t *testing.T) {
	s := newSite(t)
	kept, free := actions("long", 1, 1)[0], actions("short", 3, 1)[0]
	approval := looseApproval(kept, 901)
	approval.Scope.RetentionClass = "short"
	s.Write(t, kept, approval, free)
	duty := slices.Clone(classes)
	s.publish(duty...)
	duty[0].Mandatory = new(true)
	s.publish(duty...)
	duty[0].Mandatory = new(true)
	s.publish(duty...)
	require.EqualValues(t, 3+2, s.valid().Records, "the classes are recorded when they change, and only then")

	plan := s.run(s.erasing(byResource(kept, free)))
	assert.Equal(t, retention.Tallies{"short": {Records: 1, End: s.Now.AddDate(0, 0, 30)}}, plan.ByClass)
	assert.Equal(t, retention.Tallies{"long": {Records: 2, End: s.Now.AddDate(10, 0, 0)}}, plan.Mandatory)
	s.Write(t, amend(kept, 900))
	assert.ElementsMatch(t, ids(kept, approval, amend(kept, 900)), s.kept(), "the kept action can still be amended")

	s.Now = s.Now.AddDate(10, 0, 1)
	assert.Empty(t, s.run(s.erasing(byResource(kept))).Mandatory)
	assert.Empty(t, s.kept())
}

func TestAnActorChoosesOnlyTheirOwnActions(t *testing.T) {
	s, events := newSite(t), actions("long", 1, 5)
	const person = "usr_leaver"
	events[0].Approval.Reviewer.ID = person
	events[1].Approval.Reviewer.ID, events[1].Actors.Requester.ID = person, person
	events[2].Actors.DelegatedUser.ID = person
	events[3].Actors.AccountableOwner.ID = person
	ownApproval := looseApproval(events[1], 901)
	ownApproval.Actors.Requester.ID = "usr_other"
	s.Write(t, append(events[:5:5], ownApproval)...)

	filter := ledger.Filter{Actors: []string{person}}
	assert.EqualValues(t, 2, s.run(s.erasing(filter)).OtherRoles)
	assert.Equal(t, ids(events[0], events[3], events[4]), s.kept())
	s.run(func(k *retention.Keeper) (*retention.Plan, error) {
		return k.PlanEraseAnyRole(t.Context(), filter, "request 9")
	})
	assert.Equal(t, ids(events[4]), s.kept())
}
