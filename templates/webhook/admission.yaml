# {{marker}}. Change the CRD or the settings, not this file.
# Fields that one version lacks are carried in annotations, which neither RBAC nor a schema guards.
# These webhooks do. Each sees a write in the version that the client used, whichever that is.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  # Mutating webhooks run in the order of these names. The guard has to judge what the client sent,
  # and not what a defaulting webhook for another version then adds, so it runs first.
  name: "0-{{name}}.{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
  annotations:
    cert-manager.io/inject-ca-from: "{{namespace}}/{{name}}"
# Puts back carried data that a write leaves out, and refuses a write that forges any or leaves any
# in doubt. It also refuses a value of a wrong type that conversion for a later webhook would hide.
# `changes-contents` lets finalizers and owners be removed even while the webhook is down.
webhooks:
{{mutating}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: "{{name}}.{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
  annotations:
    cert-manager.io/inject-ca-from: "{{namespace}}/{{name}}"
# `servable` refuses an object that some version could not serve, since it would fail every list
# there. `status` has the guard judge a status again, as the mutating webhooks have left it.
webhooks:
{{validating}}
