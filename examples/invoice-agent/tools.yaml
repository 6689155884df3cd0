# The catalog for this agent. With it, a record shows the account that was approved beside the one that was paid.
#
#   otelcol-spanseal --config config/default.yaml --config examples/invoice-agent/tools.yaml
processors:
  audit_event:
    tools:
      - name: bank.transfer
        resource: {type: invoice, id: arguments.invoice}
        amount: {value: arguments.euros, currency: EUR}
        parameters: {account: arguments.account}
        policy: required
      - name: "*"
