# Stateless replicas on a PostgreSQL of your own. Make the two Secrets first: docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tidegauge

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml

# No image is published. Build deploy/Dockerfile, push it, and name it here.
images:
  - name: tidegauge
    newName: registry.example/tidegauge
    newTag: "1"

# Its name ends in a hash of the file, so a change of settings replaces the pods.
configMapGenerator:
  - name: tidegauge-settings
    files: [tidegauge.toml]
