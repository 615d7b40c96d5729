{{/* "selector" and "pod" take a dict of "root" (the chart's context) and "component". */}}
{{- define "cosmos-ingest.selector" -}}
app.kubernetes.io/name: cosmos-ingest
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{/* A pod template. It also takes "args", and may take "env", "tempGb" and "job". */}}
{{- define "cosmos-ingest.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "cosmos-ingest.selector" . | nindent 4 }}
    azure.workload.identity/use: "true"
spec:
  serviceAccountName: {{ .root.Release.Name | quote }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  restartPolicy: {{ if .job }}Never{{ else }}Always{{ end }}
  # A service hands its work back and exits within 20 seconds.
  terminationGracePeriodSeconds: 30
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  {{- if .tempGb }}
  volumes:
    - { name: temp, emptyDir: { sizeLimit: {{ .tempGb }}Gi } }
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ required "Set image." $values.image | quote }}
      args: {{ toStrings .args | toJson }}
      env:
        - { name: COSMOS_ENDPOINT, value: {{ required "Set cosmos.endpoint." $values.cosmos.endpoint | quote }} }
        - { name: COSMOS_DATABASE, value: {{ required "Set cosmos.database." $values.cosmos.database | quote }} }
        - { name: SERVICEBUS_NAMESPACE, value: {{ required "Set serviceBus.namespace." $values.serviceBus.namespace | quote }} }
        - { name: HOST, value: "0.0.0.0" }
        - { name: PORT, value: "8080" }
        {{- range .env }}
        - {{ toJson . }}
        {{- end }}
      {{- if .tempGb }}
      volumeMounts:
        - { name: temp, mountPath: /tmp }
      {{- end }}
      resources: {{ toJson (get $values .component).resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      {{- if not .job }}
      ports:
        - { name: http, containerPort: 8080 }
      startupProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 2
        failureThreshold: 60
      # /healthz stays up while Azure is down, so an outage restarts nothing.
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 20
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: { path: /readyz, port: http }
        timeoutSeconds: 5
      {{- end }}
{{- end }}

{{/* A Deployment of that pod. With "single" it has one replica, also during an upgrade; without, KEDA decides. */}}
{{- define "cosmos-ingest.deployment" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .root.Release.Name }}-{{ .component }}
  labels:
    {{- include "cosmos-ingest.selector" . | nindent 4 }}
spec:
  {{- if .single }}
  replicas: 1
  strategy: { type: Recreate }
  {{- end }}
  selector:
    matchLabels:
      {{- include "cosmos-ingest.selector" . | nindent 6 }}
  template:
    {{- include "cosmos-ingest.pod" . | nindent 4 }}
{{- end }}
