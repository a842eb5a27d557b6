# One node. It needs the image thymus:local and the secret "thymus"; see docs/deploy.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: thymus
data:
  # See docs/node.md. The image sets listen and p2p.
  config.yaml: |
    snapshot_every: 1h
---
apiVersion: v1
kind: Service
metadata:
  name: thymus
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: thymus}
  ports:
    - {name: http, port: 8080}
    - {name: p2p, port: 4701}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: thymus
spec:
  serviceName: thymus
  # A second replica would be another node, with its own ledger and identity. See kubernetes-replicated.yaml.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: thymus}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thymus}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: thymus
          image: thymus:local
          # A name with no registry must not be looked up on Docker Hub. Change both for your own.
          imagePullPolicy: Never
          args: [node]
          env:
            # The node makes this folder, for itself alone. The volume's root is the group's.
            - {name: THYMUS_DATA, value: /var/lib/thymus/data}
            - {name: THYMUS_CONFIG, value: /etc/thymus/config.yaml}
            - name: THYMUS_AGENT_TOKEN
              valueFrom:
                secretKeyRef: {name: thymus, key: agent-token}
          ports:
            - {name: http, containerPort: 8080}
            - {name: p2p, containerPort: 4701}
          # Not /health, which fails on a full disk. The node still stops calls then, and a restart would not help.
          # An upgrade may have to bring a large ledger up to date.
          startupProbe:
            httpGet: {path: /metrics, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /metrics, port: http}
          livenessProbe:
            httpGet: {path: /metrics, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/thymus}
            - {name: config, mountPath: /etc/thymus, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: thymus}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
