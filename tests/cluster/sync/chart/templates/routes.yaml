apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.{{ include "group" . }}
spec:
  group: {{ include "group" . }}
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          # Too large for the annotation that client-side apply keeps.
          description: {{ repeat 30000 "A route. " }}
          properties:
            spec:
              type: object
              properties:
                host: {type: string}
                headers: {type: object, additionalProperties: {type: string}}
                {{- if .Values.retries }}
                retries: {type: integer}
                {{- end }}
status:
  acceptedNames: {kind: "", plural: ""}
  storedVersions: []
---
apiVersion: {{ include "group" . }}/v1
kind: Route
metadata:
  name: default
spec:
  host: shop.example.com
  headers:
  {{- with .Values.retries }}
  retries: {{ . }}
  {{- end }}
