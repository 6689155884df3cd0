// Package spanseal records who asked, which policy decided, who approved and
// what a tool did, as OpenTelemetry spans for a Spanseal collector.
//
// [Do] runs a tool only if its [Decision] or [Answer] allows it, and only once
// the collector has acknowledged that. The collector does all fingerprinting
// and scanning for secrets.
package spanseal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/spanseal/spanseal/sdk/go/attr"
)

// Settings describe an agent, and how its evidence is sent. All are optional.
type Settings struct {
	Agent, Version, Owner, Purpose, DataBoundary string
	// Attributes are further ones for every record. Package attr has their names.
	Attributes map[string]string

	// Exporter defaults to OTLP over HTTP, set up by the usual OTEL_EXPORTER_OTLP_* variables.
	Exporter sdktrace.SpanExporter
	// Resource adds to OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES.
	Resource *resource.Resource
	// Timeout is how long to wait for an acknowledgement. The default is 10 s.
	Timeout time.Duration
	// MaxBuffer is the unacknowledged bytes at which no tool starts. The default is 64 MiB.
	MaxBuffer int
}

// Audit sends an agent's evidence to the collector. It is safe for concurrent use.
type Audit struct {
	sender  *sender
	context texts
}

// New returns an Audit. Call [Audit.Shutdown] before the program ends.
func New(ctx context.Context, s Settings) (*Audit, error) {
	if s.Exporter == nil {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return nil, fmt.Errorf("setting up the audit exporter: %w", err)
		}
		s.Exporter = exporter
	}
	s.Resource, s.Timeout, s.MaxBuffer = cmp.Or(s.Resource, resource.Default()), cmp.Or(s.Timeout, 10*time.Second), cmp.Or(s.MaxBuffer, 64<<20)
	return &Audit{sender: newSender(s), context: texts{
		attr.ActorsAgentID:                  s.Agent,
		attr.ComponentsAgentVersion:         s.Version,
		attr.ActorsAccountableOwnerID:       s.Owner,
		attr.RequestedActionPurpose:         s.Purpose,
		attr.RequestedActionDataBoundaryRef: s.DataBoundary,
	}.with(s.Attributes)}, nil
}

// Answer records a person's answer, and waits for the acknowledgement. It
// refuses an approval by a reviewer who lacks the required role.
func (a *Audit) Answer(ctx context.Context, request Request, approved bool, reviewer Reviewer) (*Answer, error) {
	decision := "rejected"
	switch {
	case reviewer.ID == "":
		return nil, errors.New("an answer needs a reviewer")
	case approved && !slices.Contains(reviewer.Roles, request.RequiredRole):
		return nil, fmt.Errorf("%s lacks the role %s", reviewer.ID, request.RequiredRole)
	case approved:
		decision = "approved"
	}
	if err := a.sender.admit(); err != nil {
		return nil, err
	}
	said := request.approval(decision).with(texts{attr.ApprovalReviewerID: reviewer.ID, attr.ApprovalReviewerType: "human"})
	span := a.sender.start(ctx, "answer for "+request.Tool, said, attribute.StringSlice(attr.ApprovalReviewerRoles, reviewer.Roles))
	if err := a.sender.wait(ctx, a.sender.end(span)); err != nil {
		return nil, err
	}
	return &Answer{Approved: approved, Request: request}, nil
}

// Flush waits until all that was recorded is acknowledged, or returns [ErrNotRecorded].
func (a *Audit) Flush(ctx context.Context) error { return a.sender.flush(ctx) }

// Shutdown flushes and stops sending. No tool starts after it.
func (a *Audit) Shutdown(ctx context.Context) error { return a.sender.shutdown(ctx) }
