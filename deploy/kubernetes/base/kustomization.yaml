# What ../single and ../fleet share.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml]
configMapGenerator:
  - name: spanseal-config
    files: [collector.yaml]
