package auditledgerreceiver

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// OCSF's names and numbers.
const (
	ocsfVersion = "1.8.0"

	categoryApplication   = 6
	classAPIActivity      = 6003
	classApplicationError = 6008

	idOther              = 99
	activityGeneralError = 1
	activityRead         = 2
	activityDelete       = 4
	statusSuccess        = 1
	statusFailure        = 2
	actionAllowed        = 1
	actionDenied         = 2
)

var ocsfSeverities = map[plog.SeverityNumber]int{plog.SeverityNumberInfo: 1, plog.SeverityNumberWarn: 3, plog.SeverityNumberError: 4}

// unknown fills a field that OCSF requires, and that the record does not have.
const unknown = "unknown"

type ocsfEvent struct {
	Category     int          `json:"category_uid"`
	Class        int          `json:"class_uid"`
	Activity     int          `json:"activity_id"`
	ActivityName string       `json:"activity_name,omitzero"`
	Type         int          `json:"type_uid"`
	Time         int64        `json:"time"`
	Severity     int          `json:"severity_id"`
	IsAlert      bool         `json:"is_alert"`
	Message      string       `json:"message"`
	Metadata     ocsfMetadata `json:"metadata"`
	Actor        ocsfActor    `json:"actor,omitzero"`
	API          struct {
		Operation string `json:"operation"`
	} `json:"api,omitzero"`
	Source struct {
		Service string `json:"svc_name"`
	} `json:"src_endpoint,omitzero"`
	Resources  []ocsfEntity `json:"resources,omitzero"`
	Policy     ocsfEntity   `json:"policy,omitzero"`
	Trace      ocsfEntity   `json:"trace,omitzero"`
	Action     int          `json:"action_id,omitzero"`
	Status     int          `json:"status_id"`
	StatusName string       `json:"status,omitzero"`
	StatusCode string       `json:"status_code,omitzero"`
	Unmapped   ocsfUnmapped `json:"unmapped"`
	RawData    string       `json:"raw_data,omitzero"`
}

type ocsfMetadata struct {
	Version     string     `json:"version"`
	Product     ocsfEntity `json:"product"`
	Profiles    []string   `json:"profiles"`
	UID         string     `json:"uid,omitzero"`
	Correlation string     `json:"correlation_uid,omitzero"`
	Tenant      string     `json:"tenant_uid,omitzero"`
	EventCode   string     `json:"event_code"`
	LogName     string     `json:"log_name"`
	LoggedTime  int64      `json:"logged_time"`
}

type ocsfActor struct {
	User    ocsfEntity `json:"user,omitzero"`
	AppUID  string     `json:"app_uid,omitzero"`
	AppName string     `json:"app_name,omitzero"`
}

// ocsfEntity has the fields that several of OCSF's objects share.
type ocsfEntity struct {
	UID     string `json:"uid,omitzero"`
	Name    string `json:"name,omitzero"`
	Type    string `json:"type,omitzero"`
	Version string `json:"version,omitzero"`
}

type ocsfUnmapped struct {
	// Sequence can outgrow metadata.sequence, which has 32 bits.
	Sequence         int64                   `json:"sequence"`
	FailedEventID    string                  `json:"failed_event_id,omitzero"`
	Findings         []string                `json:"findings,omitzero"`
	Replaces         []string                `json:"replaces,omitzero"`
	PolicyDecision   record.PolicyDecision   `json:"policy_decision,omitzero"`
	ApprovalDecision record.ApprovalDecision `json:"approval_decision,omitzero"`
	Reviewer         string                  `json:"reviewer,omitzero"`
	Attestation      record.Attestation      `json:"attestation,omitzero"`
}

// toOCSF returns a record as an API Activity, and a failure as an Application Error.
func toOCSF(v *verify.Verdict, logged time.Time) string {
	level := severity(v)
	o := ocsfEvent{
		Category: categoryApplication, Severity: ocsfSeverities[level], IsAlert: level != plog.SeverityNumberInfo,
		Metadata: ocsfMetadata{
			Version: ocsfVersion, Product: ocsfEntity{Name: "Spanseal"}, Profiles: []string{"security_control"},
			LogName: v.Chain, LoggedTime: logged.UnixMilli(),
		},
		Unmapped: ocsfUnmapped{Sequence: v.Sequence},
	}
	if f := v.Failure; f != nil {
		o.Class, o.Activity, o.Time, o.Message = classApplicationError, activityGeneralError, logged.UnixMilli(), f.Detail
		o.Status, o.StatusCode, o.Metadata.EventCode, o.Unmapped.FailedEventID = statusFailure, string(f.Code), failureEvent, f.EventID
	} else {
		o.Class, o.RawData = classAPIActivity, string(v.Bytes)
		o.describe(&v.Record.AuditEvent)
		o.judge(&v.Record.AuditEvent)
	}
	o.Type = 100*o.Class + o.Activity
	text, _ := json.Marshal(&o, jsontext.AllowInvalidUTF8(true)) // With that option, nothing in it can fail.
	return string(text)
}

// describe says who did what.
func (o *ocsfEvent) describe(e *record.Event) {
	asked, kind := &e.RequestedAction, string(e.EventType)
	o.Time = e.Occurred().UnixMilli()
	o.Metadata.UID, o.Metadata.Correlation, o.Metadata.Tenant, o.Metadata.EventCode = e.EventID, e.Correlation.ActionID, e.Scope.OrganizationRef, kind
	o.API.Operation, o.Actor = kind, ocsfActor{User: ocsfEntity{UID: e.Approval.Reviewer.ID}}
	o.Message = kind
	if e.EventType.IsAction() {
		o.API.Operation = cmp.Or(asked.Action, strings.Join(tools(e), " "), unknown)
		o.Actor = ocsfActor{User: ocsfEntity{UID: e.Actors.Requester.ID}, AppUID: e.Actors.Agent.ID}
		o.Message += ": " + o.API.Operation
	}
	if o.Actor == (ocsfActor{}) {
		o.Actor.AppName = unknown
	}
	for i := 0; i < len(e.Lineage.Steps) && o.Source.Service == ""; i++ {
		o.Source.Service = e.Lineage.Steps[i].Service
	}
	o.Source.Service = cmp.Or(o.Source.Service, unknown)
	if asked.Resource.ID != "" {
		o.Resources = []ocsfEntity{{UID: asked.Resource.ID, Type: asked.Resource.Type}}
	}
	if e.Policy.PolicyID != "" {
		o.Policy = ocsfEntity{UID: e.Policy.PolicyID, Version: e.Policy.PolicyVersion}
	}
	if o.Trace.UID = e.Correlation.TraceID; o.Trace.UID != "" {
		o.Metadata.Profiles = append(o.Metadata.Profiles, "trace")
	}
	u := &o.Unmapped
	u.Findings, u.Replaces, u.Attestation = findings(e), e.Replaces(), e.Attestation()
	u.PolicyDecision, u.ApprovalDecision, u.Reviewer = e.Policy.Decision, e.Approval.Decision, e.Approval.Reviewer.ID
}

// judge sets OCSF's numbers. Where none says just what the record does, it takes
// "other" with the record's word: a write may be a Create or an Update.
func (o *ocsfEvent) judge(e *record.Event) {
	switch class := e.RequestedAction.OperationClass; {
	case e.EventType == record.EventTypeLedgerErase || e.EventType == record.EventTypeLedgerPrune:
		o.Activity = activityDelete
	case !e.EventType.IsAction():
		o.Activity, o.ActivityName = idOther, string(e.EventType)
	case class == record.OperationClassRead:
		o.Activity = activityRead
	case class != "":
		o.Activity, o.ActivityName = idOther, string(class)
	}
	switch status := e.Execution.Status; status {
	case record.ExecutionStatusSucceeded:
		o.Status = statusSuccess
	case record.ExecutionStatusFailed:
		o.Status = statusFailure
	case record.ExecutionStatusUnknown, "":
	default:
		o.Status, o.StatusName = idOther, string(status)
	}
	switch e.EventType {
	case record.EventTypeActionCompleted:
		o.Action = actionAllowed
	case record.EventTypeActionDenied:
		o.Action = actionDenied
	}
}
