package auditledgerreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/verify"
)

const (
	// codeRefused is the failure of a sound record that the exporter will not take.
	codeRefused verify.Code = "record_refused"

	longestPause = 10 * time.Second
)

// deliver returns once the next consumer has accepted the batch, or ctx has ended.
func (f *feed) deliver(ctx context.Context, batch []verify.Verdict) error {
	for pause := f.config.PollInterval; ; pause = min(2*pause, longestPause) {
		err := f.offer(ctx, batch)
		switch {
		case !consumererror.IsPermanent(err):
		case len(batch) > 1: // It may be too large, or one record may be at fault.
			if err := f.deliver(ctx, batch[:len(batch)/2]); err != nil {
				return err
			}
			return f.deliver(ctx, batch[len(batch)/2:])
		case batch[0].Failure == nil:
			err = f.replace(ctx, batch[0], err)
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if f.sending.note(err); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// replace keeps one record that is refused for good from holding up all others.
// A wrong password is refused for good too, so it gives up on the record only if
// an error with its time is accepted, and the record is then refused again.
func (f *feed) replace(ctx context.Context, refused verify.Verdict, cause error) error {
	notice := refused
	notice.Failure = &verify.Failure{
		Code: codeRefused, Step: "export", ChainID: refused.Chain, Sequence: &refused.Sequence, EventID: refused.Claims.EventID,
		Detail: fmt.Sprintf("this %s record of %d bytes was refused; 'spanseal show' has it", refused.Record.AuditEvent.EventType, len(refused.Bytes)),
	}
	if err := f.offer(ctx, []verify.Verdict{notice}); err != nil {
		return errors.Join(cause, err)
	}
	err := f.offer(ctx, []verify.Verdict{refused})
	if !consumererror.IsPermanent(err) {
		return err
	}
	f.set.Logger.Error("A record was refused for good, and an error was sent in its place.", zap.String("event_id", refused.Claims.EventID), zap.Error(err))
	return nil
}

// offer makes the log records anew each time, as a consumer may change them.
func (f *feed) offer(ctx context.Context, batch []verify.Verdict) error {
	ctx = f.report.StartLogsOp(ctx)
	err := f.next.ConsumeLogs(ctx, toLogs(batch, f.config.Format, time.Now()))
	f.report.EndLogsOp(ctx, string(f.config.Format), len(batch), err)
	for i := 0; i < len(batch) && err == nil; i++ {
		if failure := batch[i].Failure; failure != nil {
			f.telemetry.ReceiverAuditLedgerFailures.Add(ctx, 1, metric.WithAttributes(f.id(), attribute.String("code", string(failure.Code))))
		}
	}
	return err
}
