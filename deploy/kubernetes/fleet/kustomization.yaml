# Replicas without volumes: the state is in PostgreSQL, and the ledger in S3.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, deployment.yaml]
configMapGenerator:
  - name: spanseal-config
    behavior: merge
    files: [storage.yaml]
