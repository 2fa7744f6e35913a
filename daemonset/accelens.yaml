# Rendered from the Helm chart by daemonset/render-manifest. Set `image:` to the image that you pushed.
apiVersion: v1
kind: Namespace
metadata:
  name: accelens
  labels:
    # The baseline Pod Security level admits no pod with hostPID or a hostPath volume.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "accelens"
  namespace: "accelens"
  labels:
    app.kubernetes.io/name: "accelens"
    app.kubernetes.io/instance: "accelens"
    app.kubernetes.io/version: "0.1.0"
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: accelens
  labels:
    app.kubernetes.io/name: "accelens"
    app.kubernetes.io/instance: "accelens"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: accelens
  labels:
    app.kubernetes.io/name: "accelens"
    app.kubernetes.io/instance: "accelens"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: accelens
subjects:
  - kind: ServiceAccount
    name: "accelens"
    namespace: "accelens"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: accelens
  namespace: "accelens"
  labels:
    app.kubernetes.io/name: "accelens"
    app.kubernetes.io/instance: "accelens"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: "accelens"
      app.kubernetes.io/instance: "accelens"
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: "accelens"
        app.kubernetes.io/instance: "accelens"
        app.kubernetes.io/version: "0.1.0"
    spec:
      serviceAccountName: "accelens"
      automountServiceAccountToken: true
      hostPID: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      nodeSelector:
        kubernetes.io/os: "linux"
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: "accelens:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=:9430
            - --interval=1s
            - --pod-resources-socket=/var/lib/kubelet/pod-resources/kubelet.sock
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NVIDIA_DRIVER_CAPABILITIES
              value: "utility"
            - name: NVIDIA_VISIBLE_DEVICES
              value: "all"
            - name: STATE_DIRECTORY
              value: "/var/lib/accelens"
          ports:
            - name: metrics
              containerPort: 9430
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
            periodSeconds: 10
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
            periodSeconds: 30
            failureThreshold: 4
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 20m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsGroup: 0
            runAsNonRoot: false
            runAsUser: 0
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: state
              mountPath: /var/lib/accelens
            - name: container-log-names
              mountPath: "/var/log/containers"
              readOnly: true
            - name: pod-resources
              mountPath: "/var/lib/kubelet/pod-resources"
              readOnly: true
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
        - name: state
          hostPath:
            path: "/var/lib/accelens/accelens"
            type: DirectoryOrCreate
        - name: container-log-names
          hostPath:
            path: "/var/log/containers"
            type: DirectoryOrCreate
        - name: pod-resources
          hostPath:
            path: "/var/lib/kubelet/pod-resources"
            type: DirectoryOrCreate
