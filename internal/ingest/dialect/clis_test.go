package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const claude = "com.anthropic.claude_code.tracing"

func TestClaudeCode(t *testing.T) {
	all := cases{}
	for scenario, want := range map[string]string{
		"approval_granted": "completed require_approval approved human | Bash toolu_approval_granted_1 succeeded",
		"approval_denied":  "denied require_approval rejected human | Bash toolu_approval_denied_1 not_started approval_rejected",
		"policy_denied":    "denied block config | Bash toolu_policy_denied_1 not_started blocked",
		"failure":          "completed allow config | Bash toolu_failure_1 failed ShellError",
	} {
		c, name := all[""], "claude-code/"+scenario
		c.want = want
		for signal, sent := range map[string]requests{"both": capture(t, name), "traces": tracesOf(t, name), "logs": logsOf(t, name)} {
			c.sent = sent
			all[scenario+" "+signal] = c
		}
	}
	all.run(t)

	granted, denied := capture(t, "claude-code/approval_granted"), capture(t, "claude-code/approval_denied")
	result := span{scope: claude, log: "", attrs: attrs{"event.name": "tool_result", "tool_name": "Read", "tool_use_id": "c1", "success": "true", "prompt.id": "p1"}}
	cases{
		"a saved rule":      {granted.with(t, "user_temporary", "user_permanent"), "completed allow user_permanent | Bash toolu_approval_granted_1 succeeded"},
		"an unknown source": {granted.with(t, "user_temporary", "unknown"), "incomplete | Bash toolu_approval_granted_1 succeeded"},
		"aborted": {
			denied.with(t, "user_reject", "user_abort"),
			"denied require_approval cancelled human | Bash toolu_approval_denied_1 not_started approval_cancelled",
		},
		"the parent alone": {send(t, span{scope: claude, name: "claude_code.tool", attrs: result.attrs}), "incomplete | Read c1 unknown"},
		"logs with no ids": {
			send(t, result.and("tool_use_id", "", "event.sequence", 1), result.and("tool_use_id", "", "event.sequence", 2)),
			"incomplete | Read ? succeeded\nincomplete | Read ? succeeded",
		},
	}.run(t)

	e := only(t, send(t, result.and("tool_input", `{"a":1}`, "tool_input_size_bytes", "7", "user.email", "canary@example.com")))
	assert.Equal(t, fingerprint(`{"a":1}`), e.ToolCalls[0].ArgumentsDigest)
	assert.Contains(t, e.Actors.Requester.ID, "pseudonym:")
	assert.Equal(t, "p1", e.Correlation.ExecutionID)
	assert.Contains(t, e.Missing, "correlation.execution_id")
	assert.Empty(t, only(t, send(t, result.and("tool_input", `{"a":"…"}`, "tool_input_size_bytes", "900"))).ToolCalls[0].ArgumentsDigest)
}

func TestCodex(t *testing.T) {
	const (
		approved = "completed require_approval approved human | exec_command call_approval_granted_1 succeeded"
		rejected = "denied require_approval rejected human | exec_command call_approval_denied_1 not_started approval_rejected"
	)
	granted, failure := capture(t, "codex/approval_granted"), capture(t, "codex/failure")
	result := span{log: "", attrs: attrs{"event.name": "codex.tool_result", "tool_name": "t", "call_id": "c1", "success": "true"}}
	cases{
		"approved":          {granted, approved},
		"approved, logs":    {logsOf(t, "codex/approval_granted"), approved},
		"rejected":          {capture(t, "codex/approval_denied"), rejected},
		"rejected, logs":    {logsOf(t, "codex/approval_denied"), rejected},
		"rejected, traces":  {tracesOf(t, "codex/approval_denied"), "incomplete | exec_command call_approval_denied_1 unknown"},
		"exit code":         {failure, "completed allow config | exec_command call_failure_1 failed exit_2"},
		"exit code, traces": {tracesOf(t, "codex/failure"), "incomplete | exec_command call_failure_1 unknown"},
		"still running": {
			failure.with(t, "Process exited with code 2", "Process running with session ID 7"),
			"completed allow config | exec_command call_failure_1 unknown still_running",
		},
		"for the session": {
			granted.with(t, `"approved"`, `"approved_for_session"`),
			"completed allow approved_for_session | exec_command call_approval_granted_1 succeeded",
		},
		"a reviewer that is a model": {
			granted.with(t, `"User"`, `"AutomatedReviewer"`), "completed allow automatedreviewer | exec_command call_approval_granted_1 succeeded",
		},
		"timed out":             {send(t, result.and("output", "Exit code: 124\nWall time: 10 seconds\nOutput:\n")), "incomplete | t c1 unknown timeout"},
		"a code in the output":  {send(t, result.and("output", "Exit code: 0\nOutput:\nExit code: 1\nOutput:\n")), "incomplete | t c1 succeeded"},
		"no command":            {send(t, result.and("output", "Plan updated")), "incomplete | t c1 succeeded"},
		"no command, failed":    {send(t, result.and("output", "bad patch CANARY", "success", "false")), "incomplete | t c1 failed"},
		"output off":            {send(t, result.and("output", "[REDACTED]")), "incomplete | t c1 unknown"},
		"a tagged span is read": {send(t, span{scope: "codex-helper", name: "t", attrs: attrs{"call_id": "c1"}}), "incomplete | t c1 succeeded"},
	}.run(t)
	assert.Len(t, only(t, granted).Lineage.Steps, 2, "other spans with a call_id are not kept")
}

func TestGeminiCLI(t *testing.T) {
	ran := func(id byte, name string) span {
		return span{id: id, parent: 9, attrs: attrs{"gen_ai.operation.name": "tool_call", "gen_ai.tool.name": name, "gen_ai.tool.call_id": name + "__" + string('0'+id)}}
	}
	logged := func(name, arguments string, success bool) span {
		return span{id: 9, end: 101, log: "", attrs: attrs{
			"event.name": "gemini_cli.tool_call", "function_name": name, "function_args": arguments, "success": success, "decision": "accept",
		}}
	}
	missing := logged("read", "b", false).and("error_type", "file_not_found")
	cases{
		"success":     {capture(t, "gemini-cli/success"), "incomplete | read_file read_file__call_ok_1 succeeded"},
		"failure":     {capture(t, "gemini-cli/failure"), "incomplete | read_file read_file__call_fail_1 failed file_not_found"},
		"only traces": {tracesOf(t, "gemini-cli/failure"), "incomplete | read_file read_file__call_fail_1 unknown"},
		"only logs":   {logsOf(t, "gemini-cli/failure"), "incomplete | read_file ? failed file_not_found"},
		"rejected":    {capture(t, "gemini-cli/acp_approval_denied"), "denied require_approval rejected human | write_file ? not_started approval_rejected"},
		"two tools": {
			send(t, ran(1, "read"), ran(2, "list"), logged("list", "a", true), missing),
			"incomplete | list list__2 succeeded\nincomplete | read read__1 failed file_not_found",
		},
		"one tool twice": {
			send(t, ran(1, "read"), ran(2, "read"), logged("read", "a", true), missing),
			"incomplete | read ? succeeded\nincomplete | read ? failed file_not_found",
		},
		"a log record is lost": {
			send(t, ran(1, "read"), ran(2, "read"), missing), "incomplete | read ? failed file_not_found\nincomplete | read read__2 unknown",
		},
		"one rejected, one ran": {
			send(t, ran(1, "read"), logged("read", "a", true), logged("read", "b", false).and("decision", "reject")),
			"incomplete | read read__1 succeeded\ndenied require_approval rejected | read ? not_started approval_rejected",
		},
		"policy":    {send(t, logged("read", "a", false).and("error_type", "policy_violation")), "denied block | read ? not_started blocked"},
		"cancelled": {send(t, ran(1, "read"), logged("read", "a", false)), "incomplete | read read__1 unknown"},
	}.run(t)
}
