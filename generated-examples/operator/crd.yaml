apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databaseclusters.operator.example.com
spec:
  group: operator.example.com
  scope: Namespaced
  names:
    kind: DatabaseCluster
    plural: databaseclusters
    shortNames: [dbc]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
    additionalPrinterColumns:
    - {name: Engine, type: string, jsonPath: .spec.engine}
    - {name: Desired, type: integer, jsonPath: .spec.replicas}
    - {name: Current, type: integer, jsonPath: .status.replicas}
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A replicated database.
        type: object
        required: [spec]
        properties:
          spec:
            description: What the owner asks for.
            type: object
            required: [engine, replicas]
            properties:
              engine:
                description: The database to run.
                type: string
                enum: [postgres, mysql, mariadb]
              replicas:
                description: How many members to run. Zero stops the cluster.
                type: integer
                minimum: 0
                maximum: 9
          status:
            description: What the operator last saw.
            type: object
            properties:
              phase:
                description: The state in one word.
                type: string
                enum: [Ready, Stopped, Failed]
              replicas:
                description: How many members are configured.
                type: integer
              observedGeneration:
                description: The generation that this status describes.
                type: integer
              conditions:
                description: The state in detail.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type: {type: string}
                    status: {type: string, enum: ["True", "False", Unknown]}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: {type: string, format: date-time}
                    observedGeneration: {type: integer}
