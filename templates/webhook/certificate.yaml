# {{marker}}. Delete this line to keep your own edits.
# The webhook's certificate comes from an authority of its own. A self-signed one would change
# the CRDs' caBundle at each renewal, and conversion would fail until the pods had caught up.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "{{name}}-self-signed"
  namespace: "{{namespace}}"
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "{{name}}-ca"
  namespace: "{{namespace}}"
spec:
  isCA: true
  commonName: "{{name}}"
  secretName: "{{name}}-ca"
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: "{{name}}-self-signed"
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "{{name}}-ca"
  namespace: "{{namespace}}"
spec:
  ca:
    secretName: "{{name}}-ca"
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "{{name}}"
  namespace: "{{namespace}}"
spec:
  dnsNames:
    - "{{name}}.{{namespace}}.svc"
  secretName: "{{name}}-tls"
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    name: "{{name}}-ca"
