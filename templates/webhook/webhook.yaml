# {{marker}}. Delete this line to keep your own edits.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "{{name}}"
  namespace: "{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
spec:
  replicas: {{replicas}}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: "{{name}}"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: "{{name}}"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, and then the 30 seconds that requests get to finish.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault{{sysctls}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: "{{name}}"
      containers:
        - name: webhook
          image: "{{image}}"
          args:
            - --address=$(POD_IP)
            - --port={{port}}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: https
              containerPort: {{port}}
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 20
            timeoutSeconds: 5
          lifecycle:
            # Calls still arrive until every API server has seen that this pod is going.
            preStop:
              sleep:
                seconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
            # 4 times --max-body-mib and 1.25 times --max-work-mib, with room for connections,
            # stacks and what the allocator keeps.
            limits:
              memory: 3Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: "{{name}}-tls"
---
apiVersion: v1
kind: Service
metadata:
  name: "{{name}}"
  namespace: "{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
spec:
  selector:
    app.kubernetes.io/name: "{{name}}"
  ports:
    - name: https
      port: {{service-port}}
      targetPort: https
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{name}}"
  namespace: "{{namespace}}"
  labels:
    app.kubernetes.io/name: "{{name}}"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: "{{name}}"
