package assemble

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// The sources of a shared field, best first. What a dialect inferred ranks in
// the same order, after all that was stated and before the defaults.
const (
	rankOwn rank = iota
	rankContext
	rankEnclosing // and one more for each step outwards
	rankSibling   = rankInferred - 3
	rankResource  = rankInferred - 2
	rankCatalog   = rankInferred - 1
	rankInferred  = rank(1 << 12)
	rankDefault   = 3 * rankInferred // a tool's, then an agent's, then everyone's
)

// source is a fact that may supply fields of the action as a whole.
type source struct {
	*fact.Fact
	rank rank
}

// common fills in what every kind of event has, and offers s the action's values.
func (b *builder) common(e *record.Event, a Action, context []*fact.Fact, s *merger) {
	var space [8]source
	sources := space[:0]
	for _, m := range a.Members {
		sources = append(sources, source{m.Fact, rankOwn})
		for i := range m.Values {
			b.remark(&m.Values[i])
		}
	}
	sources = b.appendContext(sources, context)
	action := s.offerRequest(a)
	for i, defaults := range [...]*fact.Fact{s.agentDefaults(a, sources), b.settings.Defaults} {
		if defaults != nil {
			sources = append(sources, source{defaults, rankDefault + rank(1+i)})
		}
	}
	s.gather(sources)
	s.replaceToolName(a, action)

	b.lineage(e, a)
	b.correlate(e, a, s)
	e.Scope = record.Scope{
		OrganizationRef: a.Key.Organization, Environment: s.text(fact.Environment),
		RetentionClass: s.text(fact.RetentionClass), Region: s.text(fact.Region), LegalHold: s.boolean(fact.LegalHold),
	}
	if !slices.ContainsFunc(a.Members, func(m Member) bool { return m.Marks&fact.MarkDefaultOrganization == 0 }) {
		b.defaulted = append(b.defaulted, fact.Organization.Spec().Path)
	}
	e.Actors = record.Actors{
		Requester:        s.actor(fact.RequesterID, fact.RequesterType),
		Agent:            s.actor(fact.AgentID, fact.AgentType),
		AccountableOwner: s.actor(fact.OwnerID, fact.OwnerType),
		DelegatedUser:    s.actor(fact.DelegateID, fact.DelegateType),
		ServiceIdentity:  s.actor(fact.WorkloadID, fact.WorkloadType),
	}
	e.Actors.DelegatedBy = b.delegation(a, context, e.Actors.Agent.ID)
	e.Components = record.Components{
		Agent:          s.component(fact.ReleaseID, fact.ReleaseVersion, fact.ReleaseConfig),
		Model:          s.component(fact.ModelID, fact.ModelVersion, fact.ModelConfig),
		PromptTemplate: s.component(fact.PromptID, fact.PromptVersion, fact.PromptConfig),
		Orchestrator:   s.component(fact.OrchestratorID, fact.OrchestratorVersion, fact.OrchestratorConfig),
	}
	if agent := s.values[fact.AgentID]; e.Components.Agent.ID == "" && e.Actors.Agent.ID != "" {
		e.Components.Agent.ID = agent.Text
		b.redact(fact.ReleaseID.Spec().Path, agent.Flags)
		s.noteDefault(fact.ReleaseID, fact.AgentID)
	}
	e.Privacy = record.Privacy{Classification: s.text(fact.Classification), AccessPolicyRef: s.text(fact.AccessPolicy)}
	b.evidence(e, a, s)
	b.claims(e, a)
}

// gather offers the action-wide values. A type or version counts only if its
// source names the id that won, or none.
func (s *merger) gather(sources []source) {
	for _, describing := range [...]bool{false, true} {
		for _, src := range sources {
			for i := range src.Values {
				v := &src.Values[i]
				spec := v.Field.Spec()
				if describing != (spec.Of != 0) || !v.Usable() || spec.Role&^(fact.RoleRequest|fact.RoleOutcome) != 0 {
					continue
				}
				if describing && s.describesAnother(src.Fact, v) {
					continue
				}
				r := src.rank
				if v.Flags&fact.FlagResource != 0 {
					r = rankResource
				}
				s.offer(v, r+inferredPenalty(v))
			}
		}
	}
}

// describesAnother reports whether v stands beside another id than the one that won.
func (s *merger) describesAnother(f *fact.Fact, v *fact.Value) bool {
	id := describedID(f, v)
	return id != nil && id.Text != s.raw(id.Field)
}

// describedID returns the id in f that a type or a version stands beside, or nil.
func describedID(f *fact.Fact, v *fact.Value) *fact.Value {
	for _, field := range describedFields(v.Field) {
		for i := range f.Values {
			if id := &f.Values[i]; id.Field == field && id.Flags&fact.FlagInvalid == 0 && (id.Flags^v.Flags)&fact.FlagResource == 0 {
				return id
			}
		}
	}
	return nil
}

// describedFields returns the ids that a field may describe, the likelier first.
func describedFields(field fact.Field) []fact.Field {
	switch of := field.Spec().Of; of {
	case 0:
		return nil
	case fact.ReleaseID: // which defaults to the acting agent
		return []fact.Field{of, fact.AgentID}
	default:
		return []fact.Field{of}
	}
}

func (s *merger) actor(id, kind fact.Field) record.Actor {
	return record.Actor{ID: s.text(id), Type: record.ActorType(s.text(kind))}
}

func (s *merger) component(id, version, config fact.Field) record.Component {
	return record.Component{ID: s.text(id), Version: s.text(version), ConfigDigest: s.text(config)}
}

func (b *builder) correlate(e *record.Event, a Action, s *merger) {
	execution := a.Key.Execution
	if i := slices.IndexFunc(a.Members, func(m Member) bool { return m.Marks&fact.MarkTraceAsExecution == 0 }); i >= 0 {
		execution = a.Members[i].Execution
	} else {
		b.standIns = append(b.standIns, fact.ExecutionID.Spec().Path)
	}
	first := &e.Lineage.Steps[0]
	e.OccurredAt = first.StartedAt
	if timed := slices.IndexFunc(a.Members, func(m Member) bool { return m.Start != 0 }); timed > 0 {
		e.OccurredAt = timeText(a.Members[timed].Start)
	}
	e.Correlation = record.Correlation{
		ActionID: a.Key.ActionID(), ExecutionID: execution, CorrelationID: cmp.Or(s.text(fact.CorrelationID), execution),
		TraceID: first.TraceID, SpanID: first.SpanID,
	}
}

func (b *builder) request(e *record.Event, s *merger) {
	// A tool's name stands for the action only if the action has one tool.
	if s.disputed[fact.Action] && s.values[fact.Action].Flags&fact.FlagInferred != 0 {
		s.values[fact.Action] = nil
	}
	if s.values[fact.ActionEnvironment] == nil {
		s.noteDefault(fact.ActionEnvironment, fact.Environment)
	}
	e.RequestedAction = record.RequestedAction{
		Action:          s.text(fact.Action),
		Purpose:         s.text(fact.Purpose),
		Resource:        record.Resource{Type: s.text(fact.ResourceType), ID: s.text(fact.ResourceID)},
		DataBoundaryRef: s.text(fact.DataBoundary),
		Environment:     cmp.Or(s.text(fact.ActionEnvironment), e.Scope.Environment),
		Amount:          record.Amount{Value: s.text(fact.Amount), Currency: s.text(fact.Currency)},
		OperationClass:  record.OperationClass(s.text(fact.OperationClass)),
		RiskCategory:    s.text(fact.RiskCategory),
		Scopes:          s.list(fact.Scopes),
		DecisionReason:  s.text(fact.DecisionReason),
		Parameters:      s.parameters(fact.ActionParameters),
	}
}

func (b *builder) evidence(e *record.Event, a Action, s *merger) {
	e.Evidence = record.Evidence{ManifestRef: s.text(fact.ManifestRef), Artifacts: []record.Artifact{}}
	if e.Evidence.ManifestRef == "" {
		e.Evidence.ManifestRef = "execution:" + e.Correlation.ExecutionID
	}
	for _, m := range listed(a) {
		artifact := record.Artifact{Ref: b.field(m.Fact, fact.ArtifactRef), Digest: b.field(m.Fact, fact.ArtifactDigest)}
		if !artifact.IsZero() && !slices.Contains(e.Evidence.Artifacts, artifact) {
			e.Evidence.Artifacts = append(e.Evidence.Artifacts, artifact)
		}
	}
}
