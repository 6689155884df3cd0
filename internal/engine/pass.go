package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// passRows is the most rows at which one pass sets out to look. It takes fewer while they are large.
	passRows = 4096
	// maxLoad bounds the facts that a pass reads, and so those of one group of
	// linked rows. maxLinks bounds the rows that may name one id.
	maxLoad  = 24 << 20
	maxLinks = 8192
	// unreadSize is what a fact counts for that is not decoded.
	unreadSize = 1024
	// maxBatchBytes ends a pass early, where events are large.
	maxBatchBytes = 4 << 20

	// A group of many facts rests that long for each before it is looked at again,
	// so that it takes a bounded share of the time however often it grows.
	restPerFact, restFrom = int64(250 * time.Microsecond), 256
)

var errTooLarge = errors.New("too much to load at once")

// reach is which rows a pass reads beside those that it starts from.
type reach int

const (
	reachRested reach = iota // all that are tied to them, unless they rest
	reachAll
	reachOwn // none
)

// pass is one look at some rows and at all that links tie to them. What it
// decides goes into the next commit.
type pass struct {
	*worker
	ctx context.Context
	// failure is that of a read which assembly asked for. It ends the pass.
	failure error

	wanted []*row // named, but not read yet
	// size counts the facts of all rows, and actionSize those that are no context.
	size, actionSize int
	reach            reach
	grouped          bool

	// consulted is the context that the group in hand has asked for.
	consulted []*row
	// places have changed, and stirred are the rows whose context has.
	places         []*row
	sessionsToStir []state.Key
	stirred        []state.Key
	saves          []*row
	names          []name
}

// begin returns a pass that has loaded the first n of keys: as many as fit, and at least one.
func (w *worker) begin(ctx context.Context, keys []state.Key, reach reach) (p *pass, n int, err error) {
	for n = min(len(keys), w.passRows); ; n = (n + 1) / 2 {
		p = &pass{worker: w, ctx: ctx, reach: reach}
		for _, key := range keys[:n] {
			p.want(key)
		}
		switch err = p.load(n > 1); {
		case !errors.Is(err, errTooLarge):
			return p, n, err
		case n == 1:
			p.split()
			return p, n, nil
		}
		w.passRows = (n + 1) / 2
		w.unload()
	}
}

// unload forgets the rows of the last pass, and keeps their space.
func (w *worker) unload() {
	if clear(w.space); len(w.loaded) > 2*passRows || len(w.loaded) < cap(w.space)/16 {
		w.loaded, w.space = map[state.Key]*row{}, nil
	}
	clear(w.loaded)
	w.space = w.space[:0]
}

func (p *pass) want(key state.Key) *row {
	r := p.loaded[key]
	if r != nil {
		return r
	}
	if len(p.space) == cap(p.space) {
		p.space = make([]row, 0, min(2*cap(p.space)+32, 2*passRows))
	}
	p.space = p.space[:len(p.space)+1]
	r = &p.space[len(p.space)-1]
	r.key, r.open, r.foreign, p.loaded[key] = key, p.open[key], !p.owns(key), r
	if r.resting = p.reach == reachRested && !p.grouped && len(p.resting) > 0 && p.resting[key] > p.now; !r.resting {
		p.wanted = append(p.wanted, r)
	}
	return r
}

// fetch returns a row, and reads it now if the pass has not yet. The groups are
// settled by then, so it follows only context.
func (p *pass) fetch(key state.Key) *row {
	p.grouped = true
	r := p.want(key)
	p.failure = cmp.Or(p.failure, p.load(false))
	return r
}

// load reads the wanted rows, their context, and all that links tie to them. It
// gives up if those of actions are too many, or with strict if all are.
func (p *pass) load(strict bool) error {
	for depth := 0; len(p.wanted) > 0; depth++ {
		round := p.wanted
		p.wanted = nil
		var named []*row
		err := p.read(p.ctx, keysOf(round), func(i int, value []byte) error {
			r := round[i]
			p.fill(r, value)
			size := sizeOf(r.facts) + len(r.unread)*unreadSize + indexFactor*sizeOf(r.incoming)
			if p.size += size; kindOf(r.key) == kindAction && p.grouped {
				return nil
			} else if kindOf(r.key) == kindAction && r.exists {
				if p.actionSize += size + 256; p.reach != reachOwn && !r.alone && r.mayBeNamed() {
					named = append(named, r)
				}
			}
			if p.reach != reachOwn {
				p.follow(r, value == nil, depth < assemble.MaxDepth && p.size <= maxLoad)
			}
			if p.actionSize > maxLoad || strict && p.size > maxLoad {
				return errTooLarge
			}
			return nil
		})
		if err == nil {
			err = p.followLinks(named)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read gives visit the stored value of each key, without holding many at once.
func (w *worker) read(ctx context.Context, keys []state.Key, visit func(i int, value []byte) error) error {
	for done := 0; done < len(keys); {
		values, err := w.lease.Rows(ctx, keys[done:], maxLoad/4)
		for i := 0; i < len(values) && err == nil; i++ {
			err = visit(done+i, values[i])
		}
		if done += len(values); err != nil {
			return err
		}
	}
	return nil
}

// findNames sets r.names.
func (p *pass) findNames(r *row) {
	p.names = p.names[:0]
	for _, f := range r.facts {
		p.names = p.keys.appendNames(p.names, f)
	}
	r.setNames(p.names)
}

func (r *row) setNames(names []name) {
	r.names = make([]state.Key, len(names))
	for i, n := range names {
		r.names[i] = n.key
	}
	slices.SortFunc(r.names, compareKeys)
	r.names = slices.Compact(r.names)
}

// follow wants the rows that r names. For a new row, the log has said which they are.
func (p *pass) follow(r *row, isNew, climb bool) {
	if isNew && r.open != nil && len(r.open.names) < maxNames {
		r.setNames(r.open.names)
	} else {
		p.findNames(r)
	}
	for _, key := range r.names {
		if kind := kindOf(key); kind == kindAction && !r.alone || kind == kindSession || kind == kindPlace && climb {
			p.want(key)
		}
	}
}

// followLinks wants the rows that name any of these.
func (p *pass) followLinks(rows []*row) error {
	for chunk := range slices.Chunk(rows, 256) {
		links, err := p.linksOf(keysOf(chunk), maxLinks+1)
		if err != nil {
			return err
		}
		for i, r := range chunk {
			if r.links = links[i]; len(r.links) > maxLinks || len(p.loaded) > 16*maxLinks {
				return errTooLarge
			}
			for _, key := range r.links {
				p.want(key)
			}
		}
	}
	return nil
}

// linksOf returns the links under distinct keys, also those that are not committed yet. Some may repeat.
func (p *pass) linksOf(keys []state.Key, limit int) ([][]state.Key, error) {
	links, err := p.lease.Links(p.ctx, keys, limit)
	if err != nil || len(p.links) == 0 {
		return links, err
	}
	index := make(map[state.Key]int, len(keys))
	for i, key := range keys {
		index[key] = i
	}
	for _, link := range p.links {
		if i, ok := index[link.Key]; ok && len(links[i]) < limit {
			links[i] = append(links[i], link.To)
		}
	}
	return links, nil
}

// split gives up on a group that is too large: each row that has been read
// stands alone from now on. The mark is kept, so that the work is not done again.
func (p *pass) split() {
	var first *row
	for _, r := range p.loaded {
		if kindOf(r.key) == kindAction {
			p.stirred = append(p.stirred, r.key) // its facts may have been waiting in another row's action
		}
		if kindOf(r.key) == kindAction && r.exists && !r.foreign {
			r.alone, r.changed = true, true
			if p.save(r, 0); len(r.facts) > 0 && (first == nil || len(r.facts) > len(first.facts)) {
				first = r
			}
		} else if !r.exists {
			delete(p.loaded, r.key) // it may not have been read
		}
	}
	p.warnOfLimit("Too many actions share their ids. They are recorded apart, with the finding limit_exceeded.", first)
	p.wanted, p.actionSize = nil, 0
}

// group returns the rows that are tied to start, the first time that it is asked for any of them.
func (p *pass) group(start *row) (g group) {
	if start.visited {
		return g
	}
	start.visited, g.rows, g.limited = true, []*row{start}, start.alone
	for i := 0; i < len(g.rows) && !start.alone; i++ {
		from := g.rows[i]
		g.resting, g.shared = g.resting || from.resting, g.shared || from.foreign
		for j, keys := range [...][]state.Key{from.names, from.links} {
			for _, key := range keys {
				if kindOf(key) != kindAction {
					continue
				}
				r := p.loaded[key]
				// Its holder has yet to save the fact that made this link.
				awaited := j == 1 && r.foreign && !r.alone && !slices.Contains(r.names, from.key)
				g.partial, g.limited = g.partial || awaited, g.limited || r.alone
				if !r.visited && !r.alone && (r.exists || r.resting || awaited) {
					r.visited, g.rows = true, append(g.rows, r)
				}
			}
		}
	}
	return g
}

// group is rows whose facts are assembled together.
type group struct {
	rows []*row
	// limited says that links to other rows were not followed, and partial that they lead to facts which cannot be read yet.
	limited, partial bool
	// resting and shared say that some row is resting, or foreign.
	resting, shared bool
}

// save has a row written if it has changed, or would expire before a time.
func (p *pass) save(r *row, expires int64) {
	if r.foreign || !r.exists || !r.changed && r.expires >= expires {
		return
	}
	if r.expires = max(r.expires, expires); r.expires == 0 {
		r.expires = p.waitingExpiry(p.now)
	}
	if !r.saving {
		r.saving, p.saves = true, append(p.saves, r)
	}
}

// finish hands all that the pass has decided to the next commit.
func (p *pass) finish() error {
	p.clearContext()
	p.stirPlaces()
	for _, r := range p.saves {
		if r.outlasts && r.outlastsNow {
			p.sessionsToStir = append(p.sessionsToStir, r.key)
		}
	}
	if slices.SortFunc(p.sessionsToStir, compareKeys); len(p.sessionsToStir) > 0 {
		p.stirred = append(p.stirred, p.under(slices.Compact(p.sessionsToStir)...)...)
	}
	for _, key := range p.stirred {
		if r := p.loaded[key]; r == nil || !r.looked {
			p.wakeLater(wake{key, p.now, true})
		}
	}
	for _, r := range p.saves {
		p.report(r)
		if r.session != nil {
			p.savePages(r)
		}
		if r.expires > r.linkedUntil && r.unread == nil { // or else the look that follows does it
			p.relink(r)
		}
		p.put(r.key, &r.stored, r.purge)
		if o := p.open[r.key]; o != nil {
			o.saved()
		}
	}
	p.unload()
	return p.failure
}

func (w *worker) put(key state.Key, s *stored, purge bool) {
	start := len(w.values)
	w.values = s.append(w.values, &w.sources)
	w.rows = append(w.rows, state.Row{Key: key, Expires: s.expires, Value: w.values[start:], Purge: purge})
}

// relink makes a row's links last as long as the row.
func (p *pass) relink(r *row) {
	p.findNames(r)
	for _, key := range r.names {
		if key.Shard(p.shards) == r.key.Shard(p.shards) {
			p.links = append(p.links, state.Link{Key: key, To: r.key, Expires: r.expires})
		} else {
			*p.entries.of(key) = appendLinkItem(*p.entries.of(key), name{key: key}, r.key, r.expires)
		}
	}
	r.linkedUntil = r.expires
}

// wakeLater has a row looked at that nothing in memory would bring back after a crash.
func (w *worker) wakeLater(when wake) {
	switch o := w.open[when.key]; {
	case o != nil:
		w.wake(o.from, when)
	case w.owns(when.key):
		w.wakes = append(w.wakes, when)
	default:
		*w.entries.of(when.key) = appendWakeItem(*w.entries.of(when.key), when)
	}
}

func keysOf(rows []*row) []state.Key {
	keys := make([]state.Key, len(rows))
	for i, r := range rows {
		keys[i] = r.key
	}
	return keys
}

func compareKeys(a, b state.Key) int { return bytes.Compare(a[:], b[:]) }
