decision_logs:
  console: true

# Tracing puts the caller's trace id into each entry of the decision log, by
# which Spanseal finds the tool's span.
distributed_tracing:
  type: grpc
  address: localhost:4317
  service_name: opa
  sample_percentage: 100
