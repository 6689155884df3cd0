// Package auditeventprocessor is the audit_event processor. It reads and strips
// tagged spans and log records, acknowledges them once they are on disk, and
// hands finished audit events to the audit_ledger exporter. What it receives is
// never passed on.
package auditeventprocessor
