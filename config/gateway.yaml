# A stock Collector in front of Spanseal, as an agent or a gateway. A client
# hears OK only once Spanseal has kept its spans. See docs/operate/gateways.md.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:GATEWAY_GRPC:-localhost:5317}
        max_recv_msg_size_mib: 128
        auth: {authenticator: basicauth/clients}
      http:
        endpoint: ${env:GATEWAY_HTTP:-localhost:5318}
        max_request_body_size: 134217728
        auth: {authenticator: basicauth/clients}

processors:
  # Names the client that this Collector authenticated, whatever the client said of itself.
  attributes/sender:
    actions:
      - {pattern: '^spanseal\.(sender|organization)$', action: delete}
      - {key: spanseal.sender, from_context: auth.username, action: upsert}

exporters:
  otlp_http/spanseal:
    endpoint: ${env:SPANSEAL_URL:-http://localhost:4318}
    auth: {authenticator: basicauth/spanseal}
    # A queue would answer clients first. With these off, they hear Spanseal's answer and retry by themselves.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

extensions:
  basicauth/clients:
    htpasswd: {file: clients.htpasswd}
  basicauth/spanseal:
    client_auth: {username: gateway, password: "${env:GATEWAY_PASSWORD}"}

service:
  extensions: [basicauth/clients, basicauth/spanseal]
  # Put nothing that batches, queues or samples into these two. Trace behind Spanseal.
  pipelines:
    traces:
      receivers: [otlp]
      processors: [attributes/sender]
      exporters: [otlp_http/spanseal]
    logs:
      receivers: [otlp]
      processors: [attributes/sender]
      exporters: [otlp_http/spanseal]
