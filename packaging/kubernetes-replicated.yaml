# One node as three processes, on your PostgreSQL. It needs the image thymus:local and
# the secrets "thymus" and "thymus-keys"; see docs/deploy.md.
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
  selector: {app.kubernetes.io/name: thymus}
  ports:
    - {name: http, port: 8080}
---
# Only the writer listens for peers. This name has every pod's address, and a peer tries each.
apiVersion: v1
kind: Service
metadata:
  name: thymus-peers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: thymus}
  ports:
    - {name: p2p, port: 4701}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: thymus
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: thymus}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thymus
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: thymus}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thymus}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: thymus}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A pod's data directory has nothing that lasts but the keys.
        - name: keys
          image: thymus:local
          imagePullPolicy: Never
          command: [sh, -ec, "umask 077; mkdir -p /var/lib/thymus/data; cp -f /etc/thymus-keys/* /var/lib/thymus/data"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/thymus}
            - {name: keys, mountPath: /etc/thymus-keys, readOnly: true}
      containers:
        - name: thymus
          image: thymus:local
          # A name with no registry must not be looked up on Docker Hub. Change both for your own.
          imagePullPolicy: Never
          args: [node]
          env:
            - {name: THYMUS_DATA, value: /var/lib/thymus/data}
            - {name: THYMUS_CONFIG, value: /etc/thymus/config.yaml}
            - name: THYMUS_AGENT_TOKEN
              valueFrom:
                secretKeyRef: {name: thymus, key: agent-token}
            - name: THYMUS_DATABASE
              valueFrom:
                secretKeyRef: {name: thymus, key: database}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # The brackets are for IPv6, and do no harm to IPv4.
            - {name: THYMUS_PROCESS_ADDRESS, value: "[$(POD_IP)]:4702"}
          ports:
            - {name: http, containerPort: 8080}
            - {name: p2p, containerPort: 4701}
            - {name: processes, containerPort: 4702}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          # It fails at once while there is no writer. Requests wait that out, so a pod stays in the Service for as long.
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 4
          # Not /health: a restart does not bring the database back.
          livenessProbe:
            tcpSocket: {port: http}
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
        - {name: data, emptyDir: {}}
        - {name: keys, secret: {secretName: thymus-keys, defaultMode: 0440}}
        - {name: config, configMap: {name: thymus}}
        - {name: tmp, emptyDir: {}}
