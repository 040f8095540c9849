{{- if .Values.central.enabled }}
{{- $central := .Values.central }}
{{- $allocator := ternary $central.allocator dict $central.allocator.enabled }}
{{- $secrets := dict "tls" $central.tlsSecret "allocator-tls" $allocator.tlsSecret "allocator-clients" $allocator.clientCaSecret }}
{{- range $volume, $secret := $secrets }}{{ if not $secret }}{{ $_ := unset $secrets $volume }}{{ end }}{{ end }}
{{- /* A new URL changes only a Secret, which would restart nothing. */}}
{{- $annotations := dict }}
{{- with .Values.database.url }}{{ $_ := set $annotations "stadion.dev/database" (sha256sum . | trunc 8) }}{{ end }}
{{- $retention := $central.retention | default dict }}
{{- $gkeIngress := include "stadion.gkeIngress" . }}
{{- /* GKE's load balancer takes far longer than kube-proxy to drop a pod. */}}
{{- $leaveSeconds := ternary 5 60 (empty $gkeIngress) }}
{{ include "stadion.deployment" (list . "" $central $annotations) }}
      automountServiceAccountToken: false
      {{- with $central.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add $leaveSeconds 25 }}
      containers:
        - name: stadion
          {{- include "stadion.container" . | nindent 10 }}
          args:
            - serve
            - --listen=:8470
            - --metrics-listen=:8472
            - --writer-port=8473
            {{- if $central.tlsSecret }}
            - --tls-cert=/etc/stadion/tls/tls.crt
            - --tls-key=/etc/stadion/tls/tls.key
            {{- end }}
            {{- if $allocator }}
            - --allocator-listen=:8443
            {{- end }}
            {{- if $allocator.tlsSecret }}
            - --allocator-tls-cert=/etc/stadion/allocator-tls/tls.crt
            - --allocator-tls-key=/etc/stadion/allocator-tls/tls.key
            {{- end }}
            {{- if $allocator.clientCaSecret }}
            - --allocator-client-ca=/etc/stadion/allocator-clients
            {{- end }}
            {{- with $allocator.namespaces }}
            - --allocator-namespaces={{ join "," . }}
            {{- end }}
            {{- range $client, $cluster := $allocator.clientClusters }}
            - {{ printf "--allocator-client-clusters=%s=%s" $client $cluster | quote }}
            {{- end }}
            {{- with $retention.period }}
            - --retention={{ . }}
            {{- end }}
            {{- with $retention.archiveTo }}
            - {{ print "--archive-to=" . | quote }}
            {{- end }}
            {{- if $retention.archiveClaim }}
            - --archive-to=/var/lib/stadion/archive
            {{- end }}
            {{- if $retention.discard }}
            - --discard-history
            {{- end }}
            {{- with $retention.webhookPeriod }}
            - --webhook-retention={{ . }}
            {{- end }}
            {{- with $central.joinAs }}
            - --join-as={{ . }}
            {{- end }}
            {{- range $central.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: STADION_WRITER_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            {{- include "stadion.logEnv" . | nindent 12 }}
            {{- include "stadion.centralEnv" . | nindent 12 }}
            {{- with $central.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $retention.existingSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: 8470}
            - {name: metrics, containerPort: 8472}
            - {name: writer, containerPort: 8473}
            {{- if $allocator }}
            - {name: allocator, containerPort: 8443}
            {{- end }}
          # A replica joins the Service once it has read the log. It stays there while Postgres is unreachable, to answer 503.
          {{- include "stadion.probes" (list (include "stadion.scheme" .) "/readyz" "/healthz") | nindent 10 }}
          {{- include "stadion.leaveService" $leaveSeconds | nindent 10 }}
          resources:
            {{- toYaml $central.resources | nindent 12 }}
      {{- if or $secrets .Values.database.caSecret.name $retention.archiveClaim }}
          volumeMounts:
            {{- if $retention.archiveClaim }}
            - {name: archive, mountPath: /var/lib/stadion/archive}
            {{- end }}
            {{- range $volume, $_ := $secrets }}
            - {name: {{ $volume }}, mountPath: /etc/stadion/{{ $volume }}, readOnly: true}
            {{- end }}
            {{- if .Values.database.caSecret.name }}
            - {name: database-ca, mountPath: /etc/stadion/database-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- with $retention.archiveClaim }}
        - name: archive
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
        {{- range $volume, $secret := $secrets }}
        - name: {{ $volume }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- if .Values.database.caSecret.name }}
        {{- include "stadion.caVolume" (list "database-ca" .Values.database.caSecret) | nindent 8 }}
        {{- end }}
      {{- end }}
---
{{ include "stadion.disruptionBudget" (list . "") }}
{{- $service := deepCopy $central.service }}
{{- if $gkeIngress }}
{{- $gke := dict "cloud.google.com/neg" (dict "ingress" true | toJson) }}
{{- if include "stadion.backendConfig" . }}
{{- $_ := set $gke "cloud.google.com/backend-config" (dict "default" (include "stadion.name" .) | toJson) }}
{{- end }}
{{- if $central.tlsSecret }}
{{- $_ := set $gke "cloud.google.com/app-protocols" (dict "https" "HTTPS" | toJson) }}
{{- end }}
{{- $_ := set $service "annotations" (merge dict ($service.annotations | default dict) $gke) }}
{{- end }}
---
{{ include "stadion.service" (list . "" "" $service (dict "name" (include "stadion.scheme" .) "port" 8470 "targetPort" "http")) }}
---
{{- /* This port takes no token, so it stays off the gateway's Service, which may be public. */}}
{{ include "stadion.service" (list . "-metrics" "" (dict "clusterIP" "None") (dict "name" "metrics" "port" 8472 "targetPort" "metrics")) }}
{{- with $allocator.service }}
---
{{ include "stadion.service" (list $ "-allocator" "" . (dict "name" "allocator" "port" (int .port) "targetPort" "allocator")) }}
{{- end }}
{{- if not .Values.signingKey.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "stadion.metadata" (list . "-signing-key" "") | nindent 2 }}
  annotations:
    # The database outlives the release, and its tokens need this key.
    helm.sh/resource-policy: keep
type: Opaque
data:
  key: {{ include "stadion.generated" (list . "-signing-key" "key") }}
{{- end }}
{{- with .Values.database.url }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "stadion.metadata" (list $ "-database" "") | nindent 2 }}
type: Opaque
data:
  uri: {{ b64enc . }}
{{- end }}
{{- end }}
