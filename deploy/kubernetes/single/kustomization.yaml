# One collector, with its state and ledger on a volume.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, statefulset.yaml]
