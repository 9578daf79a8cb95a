apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.net.example.com
spec:
  group: net.example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: Sends a host's requests to a Service.
        required: [spec]
        properties:
          spec:
            type: object
            required: [host]
            properties:
              host: {type: string, description: The name that clients ask for.}
              service: {type: string, description: The Service that answers them.}
