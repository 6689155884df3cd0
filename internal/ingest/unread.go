package ingest

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// maxSources bounds what clients can make an Unread remember. Past it, nothing more is reported.
const maxSources = 4096

// Source is where spans came from. Both names are stripped.
type Source struct {
	Service string `json:"service"`
	Scope   string `json:"scope"`
}

// Unread finds the services whose spans look like tools, but of which nothing is
// recorded. The zero value is ready, and Readers may share one.
type Unread struct {
	mu       sync.RWMutex
	recorded map[string]bool
	// since is when a source was first seen; zero once it has been taken.
	since map[Source]time.Time
}

// Take returns the sources first seen by then whose service still gave no action, each only once.
func (u *Unread) Take(then time.Time) (sources []Source) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for source, since := range u.since {
		if !since.IsZero() && !since.After(then) && !u.isRecorded(source.Service) {
			sources, u.since[source] = append(sources, source), time.Time{}
		}
	}
	slices.SortFunc(sources, func(x, y Source) int { return cmp.Or(cmp.Compare(x.Service, y.Service), cmp.Compare(x.Scope, y.Scope)) })
	return sources
}

func (u *Unread) isRecorded(service string) bool {
	return u.recorded[service] || len(u.recorded) >= maxSources
}

// note takes a service that gave an action if scope is nil, and else a scope that looks like tools.
func (u *Unread) note(service string, scope func() string) {
	u.mu.RLock()
	known := u.isRecorded(service)
	u.mu.RUnlock()
	if known {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.recorded == nil {
		u.recorded, u.since = map[string]bool{}, map[Source]time.Time{}
	}
	if scope == nil {
		u.recorded[service] = true
		return
	}
	source := Source{service, scope()}
	if _, seen := u.since[source]; !seen && len(u.since) < maxSources {
		u.since[source] = time.Now()
	}
}

// noteRecorded tells the Unread if the resource just read gave an action, and reports whether it did.
func (r *Reader) noteRecorded() bool {
	acted := r.acted
	if r.acted = false; acted && r.settings.Unread != nil {
		r.settings.Unread.note(r.shared.Service, nil)
	}
	return acted
}

// noteUnread tells the Unread of the scopes that look like tools in the resource just read.
func (r *Reader) noteUnread(rs ptrace.ResourceSpans) {
	if r.noteRecorded() || r.settings.Unread == nil {
		return
	}
	for _, ss := range rs.ScopeSpans().All() {
		for _, span := range ss.Spans().All() {
			if looksLikeTool(span) {
				r.settings.Unread.note(r.readShared().Service, func() string {
					scope, _ := r.shared.stripper.Text(ss.Scope().Name())
					return scope
				})
				break
			}
		}
	}
}

func looksLikeTool(span ptrace.Span) bool {
	for key := range span.Attributes().All() {
		if namesTool(key) {
			return true
		}
	}
	// A tool in a URL's path is somebody's web page.
	return namesTool(span.Name()) && !strings.Contains(span.Name(), " /")
}

// namesTool reports whether "tool" or "tools" is a word of name, as in tool_call and FunctionTool.
func namesTool(name string) bool {
	isLower := func(i int) bool { return i >= 0 && i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	for from := 0; ; {
		i := strings.Index(name[from:], "ool")
		if i < 0 {
			return false
		}
		start, end := from+i-1, from+i+len("ool")
		if from = end; strings.HasPrefix(name[end:], "s") {
			end++
		}
		if start >= 0 && !isLower(end) && (name[start] == 'T' || name[start] == 't' && !isLower(start-1)) {
			return true
		}
	}
}
