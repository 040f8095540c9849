# docs/guides/install.md in Stadion's repository is the guide to these values.
# These comments are the source of docs/reference/chart.md: run `make reference` after an edit.

# Runs every role, and the sidecar of each game server.
image:
  # Where you pushed the image; none is published.
  repository: stadion
  # The chart's appVersion if empty.
  tag: ""
  # Pins the image, as sha256:HEX.
  digest: ""
  # When nodes pull it.
  pullPolicy: IfNotPresent
  # Names of Secrets, for this release's pods. A game's pod template names its own.
  pullSecrets: []

# The kind of cluster. On gke-autopilot, GKE chooses host ports, from a default range that must span 1000.
platform: generic

# Nodes with the label and NoExecute taint stadion.dev/system=true or agones.dev/agones-system=true.
systemNodes:
  # Run this release's pods only there. Otherwise they prefer those nodes.
  require: false

# The node labels over which replicas spread. Add topology.kubernetes.io/zone if every node has it.
spreadOver: [kubernetes.io/hostname]

# Puts this release's pods first in the scheduler's queue, and last to be evicted.
priorityClass:
  # Create the class. Otherwise use the one that `name` gives, or none.
  create: true
  # Made from the release's name and namespace if empty.
  name: ""
  # The priority of a created class.
  value: 1000000
  # Let them displace other pods where there is no room, which can end matches. To change it, delete the class first.
  preempt: false

# Logging, for the central roles, the agent and the ping service.
log:
  # A filter, such as warn,stadion_agent=debug.
  level: warn,stadion=info
  # json writes one object a line.
  format: text

# The Postgres of the central roles. Give one of url, existingSecret and trial.enabled.
database:
  # Such as postgres://stadion:PASSWORD@db.example.com/stadion. It is put in a Secret.
  url: ""
  # A Secret that holds the URL.
  existingSecret: ""
  # The URL's key in that Secret. The default is CloudNativePG's.
  existingSecretKey: uri
  # The password, for a URL that has none.
  passwordSecret:
    # The Secret's name.
    name: ""
    # Its key.
    key: password
  # verify-full with a caSecret, and otherwise prefer, if empty. An sslmode in the URL wins, but cannot turn a caSecret off.
  sslMode: ""
  # PEM certificates that verify the server, in place of the system's.
  caSecret:
    # The Secret's name.
    name: ""
    # Its key.
    key: ca.crt
  # One Postgres pod, with no TLS, standby or backup.
  trial:
    # Run it.
    enabled: false
    # It needs sh, initdb, postgres and pg_isready on PATH.
    image: postgres:17
    # The image's postgres user: 999 in the official image, and 70 in its Alpine variant.
    uid: 999
    # Generated if empty, which needs Helm to reach the cluster. Postgres reads it only once.
    password: ""
    # A fixed address for its Service, which is then used in place of the DNS name.
    clusterIP: ""
    # Where the data is kept.
    persistence:
      # Claim a volume. Otherwise the data goes with the pod.
      enabled: true
      # The volume's size.
      size: 10Gi
      # The cluster's default if empty.
      storageClass: ""
    # The container's requests and limits.
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
    # Labels that its node must have.
    nodeSelector: {}
    # Beside those for system nodes.
    tolerations: []

# The secret that signs tokens. Changing it ends every token. All cells of an installation need the same one.
signingKey:
  # A Secret with 32 bytes or more of text. If empty, one is generated and outlives the release.
  # Argo CD and `helm template` would generate another each time, so they need this.
  existingSecret: ""
  # The signing key's key in that Secret.
  existingSecretKey: key

# The gateway, projector and reconciler, in one Deployment.
central:
  # Turn this off in a cluster that only runs games.
  enabled: true
  # Each replica runs all three roles.
  replicas: 2
  # The name under which an installation with the same signing key may add this one as a cell.
  joinAs: ""
  # The gateway's Service, on port 8470. It speaks plain HTTP unless there is a tlsSecret.
  service:
    # The Service's type.
    type: ClusterIP
    # A fixed address, which is then used in place of the DNS name.
    clusterIP: ""
    # Kubernetes chooses one if 0.
    nodePort: 0
    # The address ranges that a load balancer lets in; all if empty.
    loadBalancerSourceRanges: []
    # The Service's annotations.
    annotations: {}
  # A kubernetes.io/tls Secret, to serve HTTPS. It must be valid for the agent's gateway URL.
  tlsSecret: ""
  # An Ingress for the gateway. Its controller must pass WebSockets. GKE's gets a BackendConfig.
  ingress:
    # Create it.
    enabled: false
    # The cluster's default if empty.
    className: ""
    # The gateway's public name.
    host: ""
    # A kubernetes.io/tls Secret for that name.
    tlsSecret: ""
    # The Ingress's annotations.
    annotations: {}
  # A port for Agones's allocator protocol, over gRPC and REST.
  allocator:
    # Serve it, with a Service of its own.
    enabled: false
    # A kubernetes.io/tls Secret; central.tlsSecret if empty.
    tlsSecret: ""
    # A Secret whose *.crt and *.pem keys verify clients. Without it, clients need tokens.
    clientCaSecret: ""
    # Where client certificates may allocate; everywhere if empty.
    namespaces: []
    # Each client certificate's home cluster, by its common name or SHA-256 fingerprint, such as `matchmaker-eu: eu-1`.
    # A client that is not listed has no home.
    clientClusters: {}
    # The allocator's Service.
    service:
      # The Service's type.
      type: ClusterIP
      # The Service's port.
      port: 443
      # A fixed address.
      clusterIP: ""
      # Kubernetes chooses one if 0.
      nodePort: 0
      # The address ranges that a load balancer lets in; all if empty.
      loadBalancerSourceRanges: []
      # The Service's annotations.
      annotations: {}
  # How long history stays in Postgres, and where it goes then. With a period, set exactly one of archiveTo, archiveClaim and discard.
  retention:
    # Such as 90d. If empty, the database grows for ever.
    period: ""
    # S3-compatible storage, as s3://BUCKET/PREFIX.
    archiveTo: ""
    # A Secret of AWS_* variables for it, such as AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT.
    existingSecret: ""
    # A PersistentVolumeClaim to archive to, which must be ReadWriteMany.
    archiveClaim: ""
    # Drop old history without archiving it.
    discard: false
    # Events are kept for at least this long while a webhook has not processed them; 7d if empty.
    webhookPeriod: ""
  # An existing ServiceAccount for the pods, such as one with an IAM role for the archive.
  serviceAccountName: ""
  # A ServiceMonitor for the metrics port, 8472, for the Prometheus Operator.
  serviceMonitor:
    # Create it.
    enabled: false
    # The time between scrapes.
    interval: 30s
    # The labels by which your Prometheus selects it.
    labels: {}
  # Each replica holds all live servers in memory. The agent's init container gets these too.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  # More flags for `stadion serve`.
  extraArgs: []
  # More environment variables, as in a container.
  extraEnv: []
  # More labels for the pods.
  podLabels: {}
  # More annotations for the pods.
  podAnnotations: {}
  # Labels that their nodes must have.
  nodeSelector: {}
  # Beside those for system nodes.
  tolerations: []

# Runs this cluster's game servers.
agent:
  # Turn this off in a cluster that runs no games.
  enabled: true
  # The name under which the chart registers this cluster, which must be unique across cells. Unused with a tokenSecret.
  cluster: default
  # The region under which the chart registers it. Unused with a tokenSecret.
  region: ""
  # One works, and any others stand by.
  replicas: 1
  # The namespaces that run games, which must exist. Without a namespaceSelector, the agent has rights to pods only there.
  # The release's own is refused, since games could read its Secrets.
  namespaces: [default]
  # Also run games in each namespace that has all these labels, except the release's and kube-system. Off if empty.
  # RBAC cannot select by label, so the agent then gets its rights in every namespace: whoever controls the agent can start
  # a pod anywhere, and so read any Secret. Whoever can label a namespace can make it a game namespace.
  namespaceSelector: {}
  # Host ports for games: LOW-HIGH for the default range, or NAME=LOW-HIGH.
  portRanges: [7000-8000]
  # Which servers are shielded from eviction. With all, an idle server pins its node. occupied shields Allocated, Reserved
  # and quarantined servers and those whose sidecar is lost, from a moment after the allocation. GKE Autopilot refuses it.
  protect: all
  # In each game namespace, a PodDisruptionBudget that holds up node drains for shielded servers.
  gameDisruptionBudget: true
  # Whether the cluster has Karpenter; auto looks for its API, which `helm template` cannot.
  # It lets the agent label the nodes that Stadion drains.
  karpenter: auto
  # The service accounts that games may use. Unless it is listed, agones-sdk means the default account, with no token.
  serviceAccounts: []
  # Run games that go beyond the baseline Pod Security Standard, such as those with hostNetwork.
  allowPrivileged: false
  # Other namespaces whose Services autoscalers may call.
  serviceNamespaces: []
  # The gateway; this release's if empty.
  gatewayUrl: ""
  # The gateway as game pods reach it, if that differs.
  sidecarUrl: ""
  # The image for sidecars, if it differs from `image`. Game pods must be able to pull it.
  sidecarImage: ""
  # The requests and limits of each game's sidecar: a quantity, or none. A Guaranteed game's pod stays Guaranteed.
  # A change reaches new pods only.
  sidecarResources:
    requests: {cpu: 30m, memory: 32Mi}
    limits: {cpu: none, memory: 64Mi}
  # A Secret whose key `token` is the agent's token. If empty, the chart registers the cluster.
  tokenSecret: ""
  # PEM certificates that verify the gateway, in place of the system's.
  caSecret:
    # The Secret's name.
    name: ""
    # Its key.
    key: ca.crt
  # The container's requests and limits.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  # More flags for `stadion agent`, each as --flag=value.
  extraArgs: []
  # More environment variables, as in a container.
  extraEnv: []
  # More labels for the pods.
  podLabels: {}
  # More annotations for the pods.
  podAnnotations: {}
  # Labels that their nodes must have.
  nodeSelector: {}
  # Beside those for system nodes.
  tolerations: []

# Agones's Fleet, GameServer, GameServerSet, FleetAutoscaler and GameServerAllocationPolicy as Kubernetes objects, in the
# game namespaces.
bridge:
  # Turn it on.
  enabled: false
  # Install the five CustomResourceDefinitions, which outlive the release.
  crds: true
  # Let the `edit` and `admin` roles write these objects. A Fleet can start pods in other clusters,
  # so by default you bind the ClusterRole, such as stadion-edit.stadion-system, yourself.
  aggregateToEdit: false
  # Run beside a live Agones, in its namespace, and only read its objects, for `stadion takeover`. It needs the webhooks.
  # Agones keeps its CustomResourceDefinitions, webhook configurations, APIService and allocator Service.
  followAgones: false
  # Admission webhooks and the GameServerAllocation API. The agent manages their certificate.
  # The API server must reach the agent's pods on port 9443. AKS's admissions enforcer is told to leave them alone.
  webhooks:
    # Turn them on.
    enabled: false

# Agones's allocator for this cluster, over gRPC and REST, served by the agent's pods. A request's home is this cluster.
# It does not need the bridge. To keep the name agones-allocator.agones-system.svc, install the release in agones-system.
allocator:
  # Serve it. Set agent.replicas=2, since it is down while no agent pod is ready.
  enabled: false
  # A kubernetes.io/tls Secret, which must exist in the release's namespace.
  tlsSecret: allocator-tls
  # A Secret whose *.crt and *.pem keys verify clients. It must exist in the release's namespace.
  clientCaSecret: allocator-client-ca
  # Ask clients for no certificate. Whoever can reach the Service can then allocate in every game namespace.
  disableMTLS: false
  # Serve without TLS, as behind a service mesh. This implies disableMTLS.
  disableTLS: false
  # Its Service. Both ports lead to the pods' port 8443.
  service:
    # The Service's name.
    name: agones-allocator
    # The Service's type.
    type: LoadBalancer
    # A fixed address.
    clusterIP: ""
    # A fixed address for the load balancer, where the cloud reads this field.
    loadBalancerIP: ""
    # The address ranges that a load balancer lets in; all if empty.
    loadBalancerSourceRanges: []
    # Cluster if empty, or Local.
    externalTrafficPolicy: ""
    # The Service's annotations.
    annotations: {}
    # The port for REST.
    http:
      # Its number.
      port: 443
      # Its name.
      portName: https
      # Kubernetes chooses one if 0.
      nodePort: 0
      # A hint for a service mesh or a load balancer.
      appProtocol: ""
    # The port for gRPC. With the same number as `http`, the Service has only that port.
    grpc:
      # Its number.
      port: 443
      # Its name.
      portName: grpc
      # Kubernetes chooses one if 0.
      nodePort: 0
      # A hint for a service mesh or a load balancer.
      appProtocol: ""

# The service against which players measure their latency to this cluster, behind two load balancers.
ping:
  # Run it.
  enabled: false
  # The number of pods.
  replicas: 2
  # Its Service for HTTP. There are two, since some load balancers cannot mix protocols.
  http:
    # The Service's type.
    type: LoadBalancer
    # The Service's port.
    port: 80
    # Kubernetes chooses one if 0.
    nodePort: 0
    # The Service's annotations.
    annotations: {}
  # Its Service for UDP.
  udp:
    # The Service's type.
    type: LoadBalancer
    # The Service's port.
    port: 50000
    # Kubernetes chooses one if 0.
    nodePort: 0
    # The Service's annotations.
    annotations: {}
  # The container's requests and limits.
  resources:
    requests: {cpu: 20m, memory: 32Mi}
    limits: {memory: 128Mi}
  # More flags for `stadion ping`.
  extraArgs: []
  # More environment variables, as in a container.
  extraEnv: []
  # More labels for the pods.
  podLabels: {}
  # More annotations for the pods.
  podAnnotations: {}
  # Labels that their nodes must have.
  nodeSelector: {}
  # Beside those for system nodes.
  tolerations: []
