# Replicas on a PostgreSQL database that you provide. They wait for the Secret "arbiter", which
# docs/deployment.md creates. Set `image` to where you have pushed the build of deploy/Dockerfile.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: arbiter
  labels: &labels
    app.kubernetes.io/name: arbiter
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Service links would add variables named ARBITER_…, which is the prefix of the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: arbiter
          # A reserved name, so that nobody else's image is pulled before you set your own.
          image: registry.invalid/clash-arbiter:2.0.0
          env:
            - name: ARBITER_STORE
              valueFrom:
                secretKeyRef: {name: arbiter, key: store-url}
            - name: ARBITER_OPERATOR_KEYS
              value: /etc/arbiter/operator-keys
            # The Service is reachable only inside the cluster, and a gateway or a mesh ends TLS. If others can
            # read the cluster's traffic, set ARBITER_TLS_CERT and ARBITER_TLS_KEY in place of this.
            - name: ARBITER_TRUSTED_NETWORK
              value: "true"
            # Serve on while the Service stops sending calls, so no preStop hook is needed.
            - name: ARBITER_DRAIN_TIME
              value: 5s
            # With no CPU limit, the server would count the node's cores.
            - name: ARBITER_WORKERS
              value: "1"
            # These fit the memory below: see Sizing in docs/deployment.md. Change them together.
            - name: ARBITER_LIMIT
              value: live_matches=20000 streams=10000 caller_megabytes=32
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: web, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          # The port opens once the store is migrated.
          startupProbe:
            httpGet: {port: metrics, path: /livez}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # Unlike readiness, this holds while the database is down, which no restart would mend.
          livenessProbe:
            httpGet: {port: metrics, path: /livez}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # A core to serve on and one for the worker.
          # No CPU limit: throttling would stall every match of the replica at once.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/arbiter, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: keys
          secret:
            secretName: arbiter
            # 0440
            defaultMode: 288
            items: [{key: operator-keys, path: operator-keys}]
        - name: scratch
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: arbiter
  labels: &labels
    app.kubernetes.io/name: arbiter
spec:
  selector: *labels
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
    - {name: web, port: 8080, targetPort: web, appProtocol: kubernetes.io/ws}
---
# How prometheus/kubernetes.yml finds each pod.
apiVersion: v1
kind: Service
metadata:
  name: arbiter-metrics
  labels: &labels
    app.kubernetes.io/name: arbiter
spec:
  clusterIP: None
  # A pod whose store is down is not ready, and must still be scraped to say so.
  publishNotReadyAddresses: true
  selector: *labels
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: arbiter
  labels: &labels
    app.kubernetes.io/name: arbiter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: *labels
