  - name: "{{step}}.{{name}}.{{namespace}}.svc"
    clientConfig:
      service:
        name: "{{name}}"
        namespace: "{{namespace}}"
        port: {{service-port}}
        path: /admit/{{step}}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Exact
    rules:{{rules}}
    matchConditions:
      # So finalizers and owners can be removed even while the webhook is down.
      - name: changes-contents
        expression: >-
          oldObject == null
          || object.metadata.?annotations != oldObject.metadata.?annotations
          || object.metadata.?labels != oldObject.metadata.?labels
          || size(object) != size(oldObject)
          || object.exists(key, key != 'metadata' && object[?key] != oldObject[?key])
