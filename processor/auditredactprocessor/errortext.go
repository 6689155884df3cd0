package auditredactprocessor

import (
	"regexp"
	"strings"

	"github.com/spanseal/spanseal/internal/redact"
)

// causes are the phrases that may be kept of an error's text. The more telling come first.
var causes = []string{
	"context deadline exceeded", "context canceled", "connection refused", "connection reset", "connection closed", "broken pipe",
	"no such host", "no such file", "no space left", "out of memory", "permission denied", "access denied", "already exists",
	"too many requests", "rate limit", "internal server error", "bad gateway", "service unavailable", "bad request",
	"unauthorized", "forbidden", "not found", "timed out", "timeout", "deadlock", "duplicate key", "syntax error",
	"rejected", "aborted", "canceled", "cancelled",
}

var (
	// plainError is a text that says no more than a type or a code: ShellError, ECONNRESET, HTTP 503, true.
	plainError = regexp.MustCompile(`^(?:(?:[a-z]+\.)*(?:[A-Z][a-z]+)*(?:Error|Exception)|E(?:CONN|TIMED|NO|PIPE|ACCES|PERM)[A-Z]{0,8}|(?:HTTP |exit (?:status|code) )?-?\d{1,3}|true|false|OK|ok)$`)
	// frame is a line of a stack trace of JavaScript, Java, .NET, Python or Go.
	frame = regexp.MustCompile(`^\s+(?:at \S.*(?::\d+\)?|:line \d+|\((?:Native Method|Unknown Source|<anonymous>)\))|File "[^"]+", line \d+(?:, in \S+)?|\S+\.go:\d+(?: \+0x[0-9a-f]+)?)\s*$`)
)

// errorText masks an error's text. Errors quote arguments, file names and people's words, and no scan can tell those
// from the rest. Equal texts get equal masks, and a well-known cause is named after the mask.
func (r *redactor) errorText(text string) string {
	if text == "" || plainError.MatchString(text) {
		return text
	}
	cause, lower := "", strings.ToLower(text)
	for _, phrase := range causes {
		if strings.Contains(lower, phrase) {
			cause = phrase
			break
		}
	}
	if cause == lower || redact.IsReplacement(strings.TrimSuffix(text, " ("+cause+")")) {
		return text
	}
	r.counts[reasonErrorText]++
	if cause == "" {
		return r.stripper.Mask(text)
	}
	return r.stripper.Mask(text) + " (" + cause + ")"
}

// stack keeps a stack trace's frames. The lines between them repeat the error's text or show source code.
func (r *redactor) stack(trace string) string {
	var kept strings.Builder
	done, offset := 0, 0
	flush := func() {
		between := trace[done:offset]
		text := strings.TrimRight(between, "\r\n")
		kept.WriteString(r.errorText(text) + between[len(text):])
	}
	for line := range strings.Lines(trace) {
		if frame.MatchString(line) {
			flush()
			kept.WriteString(r.scrub(line))
			done = offset + len(line)
		}
		offset += len(line)
	}
	flush()
	return kept.String()
}
