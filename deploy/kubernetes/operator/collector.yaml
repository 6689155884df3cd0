# ../single, for the OpenTelemetry Operator. Its Service is spanseal-collector.
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata:
  name: spanseal
spec:
  mode: statefulset
  # Never more: each replica would see only some spans of an action.
  replicas: 1
  image: otelcol-spanseal:0.1.0
  upgradeStrategy: none
  startupProbe: {periodSeconds: 2, failureThreshold: 150}
  livenessProbe: {timeoutSeconds: 5}
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 1Gi}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  volumeMounts:
    - {name: keys, mountPath: /etc/spanseal/keys, readOnly: true}
    - {name: tls, mountPath: /etc/spanseal/tls, readOnly: true}
    - {name: senders, mountPath: /etc/spanseal/senders, readOnly: true}
    - {name: data, mountPath: /var/lib/spanseal}
    - {name: anchors, mountPath: /var/lib/spanseal-anchors}
  volumes:
    - name: keys
      secret: {secretName: spanseal-keys, defaultMode: 0440}
    - name: tls
      secret: {secretName: spanseal-tls, defaultMode: 0440}
    - name: senders
      secret: {secretName: spanseal-senders, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
    # Have someone who cannot change the ledger keep copies of this volume.
    - metadata: {name: anchors}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
  config:
    receivers:
      otlp/audit:
        protocols:
          grpc:
            endpoint: 0.0.0.0:4317
            max_recv_msg_size_mib: 128
            middlewares: [id: audit_rejections]
            auth: {authenticator: basicauth}
            tls:
              cert_file: /etc/spanseal/tls/tls.crt
              key_file: /etc/spanseal/tls/tls.key
              reload_interval: 1h
          http:
            endpoint: 0.0.0.0:4318
            max_request_body_size: 134217728
            middlewares: [id: audit_rejections]
            auth: {authenticator: basicauth}
            tls:
              cert_file: /etc/spanseal/tls/tls.crt
              key_file: /etc/spanseal/tls/tls.key
              reload_interval: 1h
    processors:
      audit_event:
        state:
          directory: /var/lib/spanseal/state
        fingerprint_key_file: /etc/spanseal/keys/fingerprint.key
        # Only these users of the htpasswd file can decide and approve.
        senders:
          policy: [policy-engine]
          approval: [approval-desk]
        # For spans that do not state these. Records are signed with them, so give only what
        # is true of every agent that sends here. Records list the others as missing.
        defaults:
          scope.retention_class: default
          # scope.organization_ref: YOUR_ORGANIZATION
          # privacy.classification: YOUR_CLASSIFICATION
          # privacy.access_policy_ref: YOUR_ACCESS_POLICY
        # What to keep of each tool's calls: see docs/start/catalog.md. The first match counts,
        # so add your entries above this one, which keeps no value and requires no decision.
        tools:
          - name: "*"
    exporters:
      audit_ledger:
        directory: /var/lib/spanseal/ledger
        signer:
          key_file: /etc/spanseal/keys/signing.pem
        anchors:
          directory: /var/lib/spanseal-anchors/anchors
    extensions:
      audit_rejections: {}
      basicauth:
        htpasswd:
          file: /etc/spanseal/senders/htpasswd
      health_check:
        # Only the Operator reads this, for its probes. They leave out the pipelines:
        # while the ledger is away, a collector should go on keeping spans.
        path: /status?pipeline=extensions
        component_health:
          include_permanent_errors: true
          include_recoverable_errors: true
          recovery_duration: 5s
        http:
          endpoint: 0.0.0.0:13133
    service:
      extensions: [audit_rejections, basicauth, health_check]
      pipelines:
        traces/audit:
          receivers: [otlp/audit]
          processors: [audit_event]
          exporters: [audit_ledger]
        logs/audit:
          receivers: [otlp/audit]
          processors: [audit_event]
          exporters: [audit_ledger]
      telemetry:
        metrics:
          readers:
            - pull:
                exporter:
                  prometheus:
                    host: 0.0.0.0
                    port: 8888
                    # These keep the names that the alerts and the dashboard use.
                    without_scope_info: true
                    without_type_suffix: true
                    without_units: true
