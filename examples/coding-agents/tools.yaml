# Keeps the command and the file's path from calls of Claude Code, Codex and Gemini CLI, and no file's content.
# Claude Code sends arguments only with OTEL_LOG_TOOL_DETAILS=1.
#
#   otelcol-spanseal --config config/default.yaml --config examples/coding-agents/tools.yaml
processors:
  audit_event:
    tools:
      # Claude Code
      - &command
        name: Bash
        action: shell.run
        operation_class: operate
        parameters: {command: arguments.command}
      - &read
        name: Read
        action: file.read
        operation_class: read
        resource: {type: file, id: arguments.file_path}
      - &write
        name: Write
        action: file.write
        operation_class: write
        resource: {type: file, id: arguments.file_path}
      - {<<: *write, name: Edit}

      # Codex
      - {<<: *command, name: exec_command, parameters: {command: arguments.cmd, directory: arguments.workdir}}
      - {<<: *command, name: shell}
      - {<<: *command, name: shell_command}

      # Gemini CLI
      - {<<: *command, name: run_shell_command}
      - {<<: *read, name: read_file}
      - {<<: *write, name: write_file}
      - {<<: *write, name: replace}

      - name: "*"
