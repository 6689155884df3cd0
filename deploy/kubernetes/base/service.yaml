apiVersion: v1
kind: Service
metadata:
  name: spanseal
spec:
  selector:
    app.kubernetes.io/name: spanseal
  ports:
    - {name: otlp-grpc, port: 4317}
    - {name: otlp-http, port: 4318}
    - {name: metrics, port: 8888}
