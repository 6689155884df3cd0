package dialect

import "github.com/spanseal/spanseal/internal/fact"

// metadata is what an application attaches to a run, in whichever form its instrumentation sends it.
type metadata struct {
	a attributes
	// prefix is "" if the members are in one attribute, as JSON.
	prefix  string
	members object
}

func metadataOf(a attributes, hints Hints) metadata {
	switch {
	case hints&hintTraceloop != 0:
		return metadata{a: a, prefix: "traceloop.association.properties."}
	case hints&hintLangSmith != 0:
		return metadata{a: a, prefix: "langsmith.metadata."}
	}
	return metadata{members: objectOf(a.text("metadata"))}
}

// text returns the first of the named members that is a string or a number.
func (m metadata) text(names ...string) (text string) {
	for _, name := range names {
		if m.prefix != "" {
			text = m.a.text(m.prefix + name)
		} else if kind := m.members[name].Kind(); kind == '"' || kind == '0' {
			text = m.members.text(name)
		}
		if text != "" {
			break
		}
	}
	return text
}

func (m metadata) session() string { return m.text("session_id", "thread_id", "conversation_id") }

// identify supplies the identity that r lacks.
func (m metadata) identify(r *Reading) {
	r.supply(fact.RequesterID, m.text("user_id", "userId"))
	r.supply(fact.CorrelationID, m.session())
	r.supply(fact.AgentID, m.text("lc_agent_name"))
}
