package statetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

var cases = map[string]func(*subject){
	"a new state is empty": func(s *subject) {
		require.Zero(s, state.MaxShards%s.store.Shards())
		s.commit(state.Changes{})
		require.NoError(s, s.lease.Expire(s.Context(), At(0)))
		require.Empty(s, s.read())
		require.Equal(s, []string{""}, s.values(1))
		require.Empty(s, s.values())
		require.Empty(s, s.links(1, 10))
		require.Empty(s, Deliver(s.T, s.lease))
		require.Nil(s, s.lease.Checkpoints()[0])
	},

	"another fingerprint key is refused": func(s *subject) {
		s.append("kept")
		s.close()
		_, err := s.opener("key-2")
		require.ErrorContains(s, err, `was written with fingerprint key "key-1"`)
		s.open()
		require.Equal(s, []string{"kept"}, s.read())
	},

	"everything survives a restart": func(s *subject) {
		WriteSample(s.T, s.store, s.lease)
		s.restart()
		CheckSample(s.T, s.store, s.lease)
	},

	"each lease reads what is not done, once": func(s *subject) {
		s.append("a", "b", "c")
		require.Equal(s, []string{"a", "b", "c"}, s.read())
		require.Empty(s, s.read())
		s.commit(state.Changes{Done: 1})
		s.append("d")
		s.commit(state.Changes{Done: 1, Entries: []state.Entry{Entry(s.store, 1, "e")}})
		require.Equal(s, []string{"d", "e"}, s.read())
		s.leaseAgain()
		s.commit(state.Changes{})
		require.Equal(s, []string{"c", "d", "e"}, s.read())
		s.commit(state.Changes{Done: 3})
		s.restart()
		require.Empty(s, s.read())
		s.append("f")
		require.Equal(s, []string{"f"}, s.read())
	},

	"a read stops at its limit, and returns a larger entry whole": func(s *subject) {
		large := strings.Repeat("0123456789", 1<<19)
		s.append(large, large, large)
		for i := range 3 {
			entries, more, err := s.lease.Read(s.Context(), 10)
			require.NoError(s, err)
			require.Len(s, entries, 1)
			require.True(s, bytes.Equal([]byte(large), entries[0].Data))
			require.True(s, more || i == 2)
		}
		require.Empty(s, s.read())
	},

	"an entry can be read as soon as its append returns": func(s *subject) {
		const senders, each = 8, 50
		acknowledged := make(chan string, senders*each)
		var sending sync.WaitGroup
		defer sending.Wait()
		for sender := range senders {
			sending.Go(func() {
				for i := range each {
					data := fmt.Sprint(sender, "/", i)
					assert.NoError(s, s.store.Append(s.Context(), []state.Entry{Entry(s.store, sender+i, data)}))
					acknowledged <- data
				}
			})
		}
		seen := map[string]int{}
		for range senders * each {
			data := <-acknowledged
			if seen[data] == 0 {
				read := s.read()
				for _, data := range read {
					seen[data]++
				}
				s.commit(state.Changes{Done: len(read)})
			}
			require.Equal(s, 1, seen[data], data)
		}
	},

	"a cancelled append fails": func(s *subject) {
		ctx, cancel := context.WithCancel(s.Context())
		cancel()
		require.ErrorIs(s, s.store.Append(ctx, []state.Entry{Entry(s.store, 1, "a")}), context.Canceled)
	},

	"the backlog is what no lease has read": func(s *subject) {
		is := func(before, facts int, oldest time.Time) {
			s.await(fmt.Sprint("the backlog is ", facts), func() bool {
				backlog, err := s.store.Backlog(s.Context(), At(before))
				require.NoError(s, err)
				return backlog.Facts == facts && backlog.Oldest.Equal(oldest)
			})
		}
		is(100, 0, time.Time{})
		for _, n := range []int{10, 20} {
			entry := Entry(s.store, n, "data")
			entry.Facts = n
			require.NoError(s, s.store.Append(s.Context(), []state.Entry{entry}))
		}
		is(100, 30, At(10))
		is(15, 10, At(10))
		s.read()
		is(100, 0, time.Time{})
		s.commit(state.Changes{Done: 1})
		s.leaseAgain()
		is(100, 20, At(20))
	},

	"the latest row of a key counts": func(s *subject) {
		s.put(Row(1, 10, "first"), Row(2, 10, "first"), Row(3, 10, "first"), Row(4, 20, "first"))
		s.put(Row(1, 10, "same partition"), Row(2, 20, "later partition"), Row(3, 20, ""))
		purge := Row(4, 20, "purged")
		purge.Purge = true
		s.put(purge)
		for range 2 {
			require.Equal(s, []string{"same partition", "later partition", "", "purged", "", "same partition"}, s.values(1, 2, 3, 4, 5, 1))
			s.restart()
		}
	},

	"rows stop at their limit": func(s *subject) {
		large := strings.Repeat("x", 100_000)
		s.put(Row(1, 10, large), Row(2, 20, large), Row(3, 10, large))
		values, err := s.lease.Rows(s.Context(), keys(1, 2, 3), 10)
		require.NoError(s, err)
		require.Equal(s, [][]byte{[]byte(large)}, values)
	},

	"links are sets, apart from rows": func(s *subject) {
		s.commit(state.Changes{Links: []state.Link{Link(1, 2, 10), Link(1, 3, 10), Link(1, 2, 10), Link(2, 1, 10)}, Rows: []state.Row{Row(3, 10, "row")}})
		s.commit(state.Changes{Links: []state.Link{Link(1, 2, 10), Link(1, 2, 20), Link(1, 4, 20)}})
		for range 2 {
			links, err := s.lease.Links(s.Context(), keys(1, 3, 2, 2), 10)
			require.NoError(s, err)
			require.ElementsMatch(s, keys(2, 3, 4), links[0])
			require.Empty(s, links[1])
			require.Equal(s, [][]state.Key{keys(1), keys(1)}, links[2:])
			require.Len(s, s.links(1, 2), 2)
			require.ElementsMatch(s, keys(2, 3, 4), s.links(1, 3))
			require.Equal(s, []string{""}, s.values(1))
			s.restart()
		}
	},

	"keys are listed in order": func(s *subject) {
		var want, listed []state.Key
		for expires := range 3 {
			var rows []state.Row
			for n := 20 * expires; n < 20*expires+30; n++ {
				rows, want = append(rows, Row(n, expires, "row")), append(want, Key(n))
			}
			s.commit(state.Changes{Rows: rows, Links: []state.Link{Link(1000, 1, expires)}})
		}
		for after := (state.Key{}); ; after = listed[len(listed)-1] {
			page, err := s.lease.Keys(s.Context(), after, 7)
			require.NoError(s, err)
			require.LessOrEqual(s, len(page), 7)
			if listed = append(listed, page...); len(page) == 0 {
				break
			}
		}
		slices.SortFunc(want, func(a, b state.Key) int { return bytes.Compare(a[:], b[:]) })
		require.Equal(s, slices.Compact(want), listed)
	},

	"what expires before the horizon goes, and nothing else": func(s *subject) {
		s.commit(state.Changes{
			Rows:  []state.Row{Row(1, 10, "old"), Row(2, 10, "old"), Row(3, 20, "at the horizon")},
			Links: []state.Link{Link(1, 2, 10), Link(1, 3, 10)},
		})
		s.commit(state.Changes{Rows: []state.Row{Row(2, 30, "renewed")}, Links: []state.Link{Link(1, 3, 30)}})
		s.append("not done")
		s.expire(20, func() bool { return s.values(1)[0] == "" && len(s.links(1, 10)) == 1 })
		s.restart()
		require.Equal(s, []string{"", "renewed", "at the horizon"}, s.values(1, 2, 3))
		require.Equal(s, keys(3), s.links(1, 10))
		require.Equal(s, []string{"not done"}, s.read())
		s.put(Row(1, 10, "in a partition that had gone"))
		require.Equal(s, []string{"in a partition that had gone"}, s.values(1))
	},

	"a batch stays until it is delivered": func(s *subject) {
		for _, body := range []string{"a", "b", "c"} {
			s.commit(state.Changes{Batch: &state.Batch{Events: 1, Created: At(0), Body: []byte(body)}})
		}
		refusal := errors.New("the ledger is down")
		found, err := s.lease.Deliver(s.Context(), func(state.Batch) error { return refusal })
		require.True(s, found)
		require.ErrorIs(s, err, refusal)
		_, err = s.lease.Deliver(s.Context(), func(batch state.Batch) error {
			require.Equal(s, "a", string(batch.Body))
			return nil
		})
		require.NoError(s, err)
		s.restart()
		s.commit(state.Changes{Batch: &state.Batch{Events: 1, Created: At(0), Body: []byte("d")}})
		require.Equal(s, []string{"b", "c", "d"}, Deliver(s.T, s.lease))
		s.restart()
		require.Empty(s, Deliver(s.T, s.lease))
	},

	"no slice is kept": func(s *subject) {
		buffer := []byte("kept")
		entries := []state.Entry{{Arrived: At(0), Data: buffer}}
		require.NoError(s, s.store.Append(s.Context(), entries))
		s.commit(state.Changes{
			Rows:    []state.Row{{Key: Key(1), Expires: At(0).Unix(), Value: buffer}},
			Entries: entries,
			Batch:   &state.Batch{Events: 1, Created: At(0), Body: buffer},
		})
		copy(buffer, "lost")
		require.Equal(s, []string{"kept", "kept"}, s.read())
		require.Equal(s, []string{"kept"}, s.values(1))
		require.Equal(s, []string{"kept"}, Deliver(s.T, s.lease))
	},

	"random calls agree with a model": agreeWithModel,
}
