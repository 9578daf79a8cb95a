# A small CRD that needs the runtime's `cel` and `regex` features, as most published ones do.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [zone, least, most]
              x-kubernetes-validations:
                - {rule: self.least <= self.most, message: least is above most}
              properties:
                zone: {type: string, pattern: "^[a-z]+-[0-9]+$"}
                least: {type: integer, minimum: 0}
                most: {type: integer}
