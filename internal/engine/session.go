package engine

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// shortSession is the most context facts that are read again with each action.
	// A longer session is read once and then held in memory.
	shortSession = 8
	// pageFacts is how many facts go from a session's row to a page, so that a turn does not write them all again.
	pageFacts = 32
	// maxSessionBytes bounds one session's facts. Past it, the older half is forgotten.
	maxSessionBytes = 6 << 20
	// maxCachedBytes bounds the facts of all sessions in memory. With their index they take indexFactor times as much.
	maxCachedBytes, indexFactor = 13 << 20, 4
	// useBytes is what a session remembers of each action that asks it, on that scale.
	useBytes = 128
)

// session is the context of one execution.
type session struct {
	assemble.Session
	facts []*fact.Fact // in the order of the pages
	known map[uint64]bool
	// paged is how many of facts are in pages that expire at pagesExpire.
	paged       int
	pagesExpire int64
	bytes, uses int
	long        bool
	// watched says that each action of the execution has asked this session, or has been stirred to.
	watched bool
}

func newSession(facts []*fact.Fact, long bool) *session {
	s := &session{known: make(map[uint64]bool, len(facts)), long: long}
	if long {
		s.Watch()
	}
	for _, f := range facts {
		s.add(f)
	}
	return s
}

// add returns the watching actions whose context may have changed.
func (s *session) add(f *fact.Fact) (changed []fact.Key, added bool) {
	id := identity(f)
	if s.known[id] {
		return nil, false
	}
	s.known[id], s.facts, s.bytes = true, append(s.facts, f), s.bytes+f.Size()
	return s.Add(f), true
}

// openSession sets r.session, adds what has come, and stirs the actions for which that may matter.
func (p *pass) openSession(r *row, news bool) {
	if !r.exists || r.damaged {
		delete(p.sessions, r.key)
	}
	if !r.exists && len(r.incoming) == 0 {
		return
	}
	s := p.sessions[r.key]
	if s == nil {
		paged := p.readPages(r)
		s = newSession(append(paged, r.facts...), !r.foreign && len(paged)+len(r.facts)+len(r.incoming) > shortSession)
		s.paged, s.pagesExpire, p.size = len(paged), r.expires, p.size+indexFactor*sizeOf(paged)
	}
	for _, f := range r.incoming {
		changed, added := s.add(f)
		r.exists, r.changed, news = true, r.changed || added, news || added && !s.watched
		for _, action := range changed {
			p.stirred = append(p.stirred, p.keys.of(action))
		}
	}
	if news {
		s.watched = s.long
		p.sessionsToStir = append(p.sessionsToStir, r.key)
	}
	r.facts = s.facts[s.paged:]
	if p.keepSession(r, s); s.bytes > maxSessionBytes {
		p.forget(r)
	}
}

func (p *pass) keepSession(r *row, s *session) {
	if r.session = s; s.long {
		p.sessions[r.key] = s
	}
}

func (p *pass) readPages(r *row) (facts []*fact.Fact) {
	keys := make([]state.Key, r.pages)
	for i := range keys {
		keys[i] = pageKey(r.key, i)
	}
	p.failure = cmp.Or(p.failure, p.read(p.ctx, keys, func(_ int, value []byte) error {
		page, sound := decodeStored(value)
		if facts = append(facts, page.facts...); !sound {
			r.lost, r.damaged, r.changed = r.lost+1, true, true
		}
		return nil
	}))
	return facts
}

// forget drops the older half of a session, but for its first word on each field and on a legal hold.
func (p *pass) forget(r *row) {
	type topic struct {
		field fact.Field
		flags fact.Flag
		hold  bool
	}
	var kept []*fact.Fact
	said, left := map[topic]bool{}, r.session.bytes
	for _, f := range r.session.facts {
		keep := left <= maxSessionBytes/2
		left -= f.Size()
		for _, v := range f.Values {
			on := topic{v.Field, v.Flags, v.Field == fact.LegalHold && v.Text == "true"}
			keep, said[on] = keep || !said[on], true
		}
		if keep {
			kept = append(kept, f)
		} else {
			r.forgotten = max(r.forgotten, f.End, 1)
		}
	}
	p.warnOfLimit("An execution has more context than is kept. Its earliest actions can only be amended with the finding limit_exceeded.", r)
	p.replaceSession(r, kept)
}

func (p *pass) replaceSession(r *row, facts []*fact.Fact) {
	p.keepSession(r, newSession(facts, r.session.long))
	r.changed = true
}

// savePages moves full pages out of a session's row. It writes all again if they
// have changed, or would expire before the row.
func (p *pass) savePages(r *row) {
	s, had := r.session, r.pages
	if s.pagesExpire != r.expires || r.damaged {
		s.paged, r.pages, s.pagesExpire = 0, 0, r.expires
	}
	for ; len(s.facts)-s.paged > pageFacts; s.paged, r.pages = s.paged+pageFacts, r.pages+1 {
		p.put(pageKey(r.key, r.pages), &stored{facts: s.facts[s.paged:][:pageFacts], expires: r.expires}, r.purge)
	}
	for page := r.pages; page < had; page++ {
		p.rows = append(p.rows, state.Row{Key: pageKey(r.key, page), Expires: r.expires, Purge: true})
	}
	r.facts = slices.Clip(s.facts[s.paged:])
}

// trimSessions drops sessions from memory, at random, until the rest fit.
func (w *worker) trimSessions() {
	total := 0
	for key, s := range w.sessions {
		if size := s.bytes + s.uses*useBytes; total+size > maxCachedBytes {
			delete(w.sessions, key)
		} else {
			total += size
		}
	}
}
