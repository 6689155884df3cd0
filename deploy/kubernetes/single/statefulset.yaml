apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: spanseal
spec:
  # Never more: each replica would see only some spans of an action. For more, use ../fleet.
  replicas: 1
  serviceName: spanseal
  selector:
    matchLabels:
      app.kubernetes.io/name: spanseal
  template:
    metadata:
      labels:
        app.kubernetes.io/name: spanseal
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol-spanseal:0.1.0
          args:
            - --config=/etc/spanseal/config/collector.yaml
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: metrics, containerPort: 8888}
            - {name: health, containerPort: 13133}
          # Not /status itself: while the ledger is away, a collector should go on keeping spans.
          startupProbe:
            httpGet: &running {port: health, path: "/status?pipeline=extensions"}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: *running
          livenessProbe:
            httpGet: *running
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/spanseal/config, readOnly: true}
            - {name: keys, mountPath: /etc/spanseal/keys, readOnly: true}
            - {name: tls, mountPath: /etc/spanseal/tls, readOnly: true}
            - {name: senders, mountPath: /etc/spanseal/senders, readOnly: true}
            - {name: data, mountPath: /var/lib/spanseal}
            - {name: anchors, mountPath: /var/lib/spanseal-anchors}
      volumes:
        - name: config
          configMap: {name: spanseal-config}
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
