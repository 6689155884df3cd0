# Give this account access to the two buckets, or put AWS_ACCESS_KEY_ID and
# AWS_SECRET_ACCESS_KEY into the Secret spanseal-storage.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: spanseal
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spanseal
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: spanseal
  template:
    metadata:
      labels:
        app.kubernetes.io/name: spanseal
    spec:
      serviceAccountName: spanseal
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: spanseal
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol-spanseal:0.1.0
          args:
            - --config=/etc/spanseal/config/collector.yaml
            - --config=/etc/spanseal/config/storage.yaml
          envFrom:
            - secretRef: {name: spanseal-storage}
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
      volumes:
        - name: config
          configMap: {name: spanseal-config}
        - name: keys
          secret: {secretName: spanseal-keys, defaultMode: 0440}
        - name: tls
          secret: {secretName: spanseal-tls, defaultMode: 0440}
        - name: senders
          secret: {secretName: spanseal-senders, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spanseal
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: spanseal
