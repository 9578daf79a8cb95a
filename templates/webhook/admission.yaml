# {{marker}}. Change the CRD or the settings, not this file.
# Fields that one version lacks are carried in annotations, which neither RBAC nor a schema guards.
# These webhooks do. Each sees a write in the version that the client used, whichever that is.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  # Mutating webhooks run in the order of these names. The guard has to judge what the client sent,
  # and not what a defaulting webhook for another version then adds, so it runs first and once.
  name: "0-{{name}}.{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
  annotations:
    cert-manager.io/inject-ca-from: "{{namespace}}/{{name}}"
webhooks:
  # Puts back carried data that a write leaves out, and refuses a write that adds or changes any.
{{guard}}
      # Searching very many annotations here would pass CEL's limit on cost.
      - name: may-carry-data
        expression: >-
          [object, oldObject].exists(it, it != null && has(it.metadata.annotations)
          && (size(it.metadata.annotations) > 1000
          || it.metadata.annotations.exists(key, key.contains('.carried.crdsmith/'))))
      - name: not-a-restorer
        expression: {{not-a-restorer}}
    reinvocationPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: "{{name}}.{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
  annotations:
    cert-manager.io/inject-ca-from: "{{namespace}}/{{name}}"
webhooks:
  # Refuses an object that some version could not serve, since it would fail every list there.
{{servable}}
