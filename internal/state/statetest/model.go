package statetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

func agreeWithModel(s *subject) {
	const steps, keyCount = 400, 60
	random := rand.New(rand.NewPCG(1, 2))
	type row struct {
		value   string
		expires int
	}
	var (
		rows    [keyCount]row
		links   = map[[2]int]int{} // when each expires
		pending = map[string]bool{}
		read    []string // by this lease, and not done
		outbox  []string
		horizon int
	)
	text := func(step int) string { return fmt.Sprint(step, strings.Repeat(".", random.IntN(3)*random.IntN(6000))) }
	for step := range steps {
		switch n := random.IntN(keyCount); random.IntN(12) {
		case 0, 1:
			data := text(step)
			pending[data] = true
			require.NoError(s, s.store.Append(s.Context(), []state.Entry{Entry(s.store, n, data)}))
		case 2, 3:
			read = append(read, s.read()...)
			require.ElementsMatch(s, slices.Collect(maps.Keys(pending)), read, "step %d", step)
		case 4, 5, 6:
			changes := state.Changes{Done: random.IntN(len(read) + 1)}
			for _, data := range read[:changes.Done] {
				delete(pending, data)
			}
			read = read[changes.Done:]
			for _, n := range random.Perm(keyCount)[:5] {
				if rows[n] = (row{text(step), max(rows[n].expires, horizon+random.IntN(4))}); random.IntN(5) == 0 {
					rows[n].value = ""
				}
				change := Row(n, rows[n].expires, rows[n].value)
				change.Purge = random.IntN(5) == 0
				pair, expires := [2]int{n, random.IntN(4)}, horizon+random.IntN(4)
				links[pair] = max(links[pair], expires)
				changes.Rows, changes.Links = append(changes.Rows, change), append(changes.Links, Link(pair[0], pair[1], expires))
			}
			if random.IntN(2) == 0 {
				outbox = append(outbox, text(step))
				changes.Batch = &state.Batch{Events: 1, Created: At(step), Body: []byte(outbox[len(outbox)-1])}
			}
			s.commit(changes)
		case 7:
			require.Equal(s, outbox, Deliver(s.T, s.lease), "step %d", step)
			outbox = nil
		case 8:
			horizon += random.IntN(2)
			require.NoError(s, s.lease.Expire(s.Context(), At(horizon)))
		case 9:
			if read = nil; n%4 == 0 {
				s.restart()
			} else {
				s.leaseAgain()
			}
		default:
			// What has expired may linger, but an earlier version must never come back.
			all := random.Perm(keyCount)
			for i, value := range s.values(all...) {
				if want := rows[all[i]]; value != "" || want.expires >= horizon {
					require.Equal(s, want.value, value, "step %d", step)
				}
			}
			found := s.links(n, Plenty)
			for to := range 4 {
				if expires, ok := links[[2]int{n, to}]; !ok || expires >= horizon {
					require.Equal(s, ok, slices.Contains(found, Key(to)), "step %d", step)
				}
			}
		}
	}
}
