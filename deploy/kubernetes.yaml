# Untried: no cluster has run this. Three members, of which clhsm-0 is the primary until
# `kubectl exec clhsm-1 -- clhsm member promote`.
#
# On a machine with `clhsm`, make the partitions and the clients' certificates, and then:
#   for n in 1 2; do clhsm client issue --member clhsm-$n; done
#   kubectl create secret generic clhsm-members --from-file=clhsm-1.pem --from-file=clhsm-2.pem
#   kubectl create secret generic clhsm-seed --from-file="$CLHSM_HOME"
# The seed fills the primary's volume once, and can then be deleted. Clients get this clhsm.toml:
#   [client]
#   servers = ["clhsm:1792"]
apiVersion: v1
kind: Service
metadata:
  name: clhsm
spec:
  clusterIP: None # so that the name gives every member, and the module does the balancing
  publishNotReadyAddresses: true # members must find each other as they start, and clients check their health
  selector: {app: clhsm}
  ports:
    - {name: grpc, port: 1792}
    - {name: metrics, port: 9792}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clhsm
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: clhsm}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clhsm
spec:
  serviceName: clhsm
  replicas: 3
  podManagementPolicy: Parallel # a member must be able to start while the primary is down
  selector:
    matchLabels: {app: clhsm}
  template:
    metadata:
      labels: {app: clhsm}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: clhsm}
      containers:
        - name: clhsmd
          image: clhsm
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -ec
            - |
              umask 077
              mkdir -p "$CLHSM_HOME"
              name=$(hostname)
              if [ "$name" != clhsm-0 ]; then
                install -m 0600 "/members/$name.pem" "$CLHSM_HOME/member.pem"
                set -- --primary clhsm-0.clhsm:1792
              elif [ ! -e "$CLHSM_HOME/store.db" ]; then
                install -m 0600 /seed/* "$CLHSM_HOME"
              fi
              exec clhsmd --listen 0.0.0.0:1792 --advertise "$name.clhsm:1792" --metrics 0.0.0.0:9792 "$@"
          readinessProbe: # the kubelet's gRPC probe has no certificate
            tcpSocket: {port: 1792}
          livenessProbe:
            httpGet: {path: /metrics, port: 9792}
            initialDelaySeconds: 30
          resources:
            requests: {cpu: "8", memory: 2Gi}
            limits: {nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/clhsm}
            - {name: cache, mountPath: /var/cache/clhsm}
            - {name: members, mountPath: /members, readOnly: true}
            - {name: seed, mountPath: /seed, readOnly: true}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: members, secret: {secretName: clhsm-members}}
        - {name: seed, secret: {secretName: clhsm-seed, optional: true}}
  volumeClaimTemplates:
    - metadata: {name: store}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
