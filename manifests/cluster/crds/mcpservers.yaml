# Written by `make generate`. Edit the schema instead.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mcpservers.cortex.dev
spec:
  group: cortex.dev
  scope: Namespaced
  names:
    kind: McpServer
    plural: mcpservers
    singular: mcpserver
    shortNames:
      - mcps
    categories:
      - cortex
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Status
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Tools
          type: integer
          jsonPath: .status.tools
        - name: URL
          type: string
          jsonPath: .status.url
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          required:
            - apiVersion
            - kind
            - metadata
            - spec
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 40
              message: metadata.name must be at most 40 characters, since the names of its children are made from it
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
              message: metadata.name must start with a letter and hold only a-z, 0-9 and "-"
            - rule: "!(self.metadata.name in ['cortex', 'guardrails', 'inspector', 'mcp', 'sse', 'messages', 'healthz', 'readyz'])"
              message: "metadata.name is reserved: it cannot be cortex, guardrails, inspector, mcp, sse, messages, healthz, readyz"
          description: An MCP server whose tools the Cortex gateway offers to the workspaces that were granted them.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.command) || has(self.image) || has(self.url)
                  message: set command, image or url
                - rule: "!(has(self.url) && has(self.image))"
                  message: "url and image exclude each other: a server with a url has no pod"
                  fieldPath: .image
                - rule: "!(has(self.url) && has(self.command))"
                  message: "url and command exclude each other: a server with a url has no pod"
                  fieldPath: .command
                - rule: "!(has(self.url) && has(self.args))"
                  message: "url and args exclude each other: a server with a url has no pod"
                  fieldPath: .args
                - rule: "!(has(self.url) && has(self.env))"
                  message: "url and env exclude each other: a server with a url has no pod"
                  fieldPath: .env
                - rule: "!(has(self.url) && has(self.envFrom))"
                  message: "url and envFrom exclude each other: a server with a url has no pod"
                  fieldPath: .envFrom
                - rule: "!(has(self.url) && has(self.resources))"
                  message: "url and resources exclude each other: a server with a url has no pod"
                  fieldPath: .resources
                - rule: "!(has(self.url) && has(self.podTemplate))"
                  message: "url and podTemplate exclude each other: a server with a url has no pod"
                  fieldPath: .podTemplate
                - rule: "!(has(self.url) && has(self.egress))"
                  message: "url and egress exclude each other: a server with a url has no pod"
                  fieldPath: .egress
                - rule: "!(has(self.url) && has(self.volumes))"
                  message: "url and volumes exclude each other: a server with a url has no pod"
                  fieldPath: .volumes
                - rule: "!(has(self.url) && has(self.volumeMounts))"
                  message: "url and volumeMounts exclude each other: a server with a url has no pod"
                  fieldPath: .volumeMounts
                - rule: "!(has(self.url) && has(self.workingDir))"
                  message: "url and workingDir exclude each other: a server with a url has no pod"
                  fieldPath: .workingDir
                - rule: "!(has(self.url) && has(self.port))"
                  message: "url and port exclude each other: a server with a url has no pod"
                  fieldPath: .port
                - rule: "!(has(self.url) && has(self.path))"
                  message: "url and path exclude each other: a server with a url has no pod"
                  fieldPath: .path
                - rule: "!(has(self.url) && has(self.replicas))"
                  message: "url and replicas exclude each other: a server with a url has no pod"
                  fieldPath: .replicas
                - rule: "!(has(self.url) && has(self.sleepAfter))"
                  message: "url and sleepAfter exclude each other: a server with a url has no pod"
                  fieldPath: .sleepAfter
                - rule: "!has(self.image) || has(self.command) || has(self.transport) || has(self.port)"
                  message: an image that speaks stdio needs command too; for an HTTP server, set port
                  fieldPath: .command
                - rule: "!has(self.url) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: url applies only to a server that speaks HTTP; see transport
                  fieldPath: .url
                - rule: "!has(self.port) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: port applies only to a server that speaks HTTP; see transport
                  fieldPath: .port
                - rule: "!has(self.path) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: path applies only to a server that speaks HTTP; see transport
                  fieldPath: .path
                - rule: "!has(self.headers) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: headers applies only to a server that speaks HTTP; see transport
                  fieldPath: .headers
                - rule: "!has(self.oauth) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: oauth applies only to a server that speaks HTTP; see transport
                  fieldPath: .oauth
                - rule: "!has(self.openapi) || (has(self.url) && !has(self.transport))"
                  message: openapi needs url, which is the API's base, and no transport
                  fieldPath: .openapi
                - rule: "!has(self.processes) || (has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                  message: processes applies only to a server that speaks stdio; see transport
                  fieldPath: .processes
                - rule: "!has(self.oauth) || has(self.url) || has(self.oauth.issuer)"
                  message: a server in a pod needs oauth.issuer
                  fieldPath: .oauth
                - rule: "!has(self.oauth) || !(has(self.sleepAfter) || self.isolation == 'pod')"
                  message: "oauth excludes sleepAfter and isolation: pod: each account's tools are read from a running server"
                  fieldPath: .oauth
                - rule: "!(has(self.url) && self.isolation == 'pod')"
                  message: "isolation: pod and url exclude each other: each workspace gets one pod"
                  fieldPath: .url
                - rule: "!(has(self.replicas) && self.isolation == 'pod')"
                  message: "isolation: pod and replicas exclude each other: each workspace gets one pod"
                  fieldPath: .replicas
              description: What to run, and how the gateway offers it.
              properties:
                image:
                  description: Any image, distroless and musl included. In a pod, one that speaks stdio needs command too.
                  type: string
                  minLength: 1
                  maxLength: 512
                  pattern: ^\S+$
                command:
                  description: What to run. Without image it runs on a stock Node image, or on a stock uv image for uv and uvx.
                  minItems: 1
                  maxItems: 256
                  type: array
                  items:
                    type: string
                    maxLength: 32768
                args:
                  description: Arguments, after command. $(NAME) expands to a variable of env.
                  maxItems: 256
                  type: array
                  items:
                    type: string
                    maxLength: 32768
                env:
                  description: Environment variables, as in a pod.
                  maxItems: 256
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "!(has(self.value) && has(self.valueFrom))"
                        message: set value or valueFrom, not both
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[ -<>-~]+$
                        description: Name of the variable.
                      value:
                        description: Its value. $(NAME) expands to an earlier variable.
                        type: string
                      valueFrom:
                        description: Where to read its value.
                        type: object
                        x-kubernetes-validations:
                          - rule: "(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) + (has(self.fieldRef) ? 1 : 0) + (has(self.resourceFieldRef) ? 1 : 0) == 1"
                            message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef, resourceFieldRef
                        properties:
                          secretKeyRef:
                            description: A key of a Secret.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Name of the object.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Key in the object.
                              optional:
                                description: Go on without it when it is missing.
                                type: boolean
                          configMapKeyRef:
                            description: A key of a ConfigMap.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Name of the object.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Key in the object.
                              optional:
                                description: Go on without it when it is missing.
                                type: boolean
                          fieldRef:
                            description: A field of the pod.
                            type: object
                            required:
                              - fieldPath
                            properties:
                              apiVersion:
                                type: string
                              fieldPath:
                                type: string
                          resourceFieldRef:
                            description: A request or limit of the container.
                            type: object
                            required:
                              - resource
                            properties:
                              containerName:
                                type: string
                              resource:
                                type: string
                              divisor:
                                x-kubernetes-preserve-unknown-fields: true
                envFrom:
                  description: Secrets and ConfigMaps to take variables from.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: "(has(self.secretRef) ? 1 : 0) + (has(self.configMapRef) ? 1 : 0) == 1"
                        message: set exactly one of secretRef, configMapRef
                    properties:
                      prefix:
                        description: Put before each name.
                        type: string
                      secretRef:
                        description: Every key of a Secret.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Name of the object.
                          optional:
                            description: Go on without it when it is missing.
                            type: boolean
                      configMapRef:
                        description: Every key of a ConfigMap.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Name of the object.
                          optional:
                            description: Go on without it when it is missing.
                            type: boolean
                resources:
                  description: Requests and limits, as in a pod. Those left out get defaults.
                  type: object
                  properties:
                    requests:
                      description: What the scheduler reserves.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    limits:
                      description: What the container may use at most.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                podTemplate:
                  description: Merged over the generated pod template. It cannot take Cortex's own labels or service accounts.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                egress:
                  description: "Where the pod may connect. Default: DNS and public addresses only."
                  type: object
                  properties:
                    internet:
                      description: "Whether the pod may connect to public addresses. Default: false with hosts or to, else true."
                      type: boolean
                    hosts:
                      description: Public hosts that the pod reaches through the egress proxy. With no :port, on 443 and 80.
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 261
                        pattern: ^(\*\.)?([a-z0-9_]([-a-z0-9_]*[a-z0-9])?\.)+[a-z]([-a-z0-9]*[a-z0-9])?(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?$
                    to:
                      description: NetworkPolicy egress rules for what the pod may reach.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            description: Destinations. None means every address.
                            type: array
                            items:
                              type: object
                              properties:
                                ipBlock:
                                  type: object
                                  required:
                                    - cidr
                                  properties:
                                    cidr:
                                      type: string
                                    except:
                                      type: array
                                      items:
                                        type: string
                                namespaceSelector:
                                  type: object
                                  properties:
                                    matchLabels:
                                      type: object
                                      additionalProperties:
                                        type: string
                                    matchExpressions:
                                      type: array
                                      items:
                                        type: object
                                        required:
                                          - key
                                          - operator
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                          values:
                                            type: array
                                            items:
                                              type: string
                                podSelector:
                                  type: object
                                  properties:
                                    matchLabels:
                                      type: object
                                      additionalProperties:
                                        type: string
                                    matchExpressions:
                                      type: array
                                      items:
                                        type: object
                                        required:
                                          - key
                                          - operator
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                          values:
                                            type: array
                                            items:
                                              type: string
                          ports:
                            description: Ports. None means every port.
                            type: array
                            items:
                              type: object
                              properties:
                                port:
                                  x-kubernetes-preserve-unknown-fields: true
                                endPort:
                                  type: integer
                                  minimum: 1
                                  maximum: 65535
                                protocol:
                                  type: string
                                  enum:
                                    - TCP
                                    - UDP
                                    - SCTP
                volumes:
                  description: Volumes, as in a pod.
                  maxItems: 64
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                    x-kubernetes-preserve-unknown-fields: true
                volumeMounts:
                  description: Where the volumes are mounted.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - mountPath
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Name of an entry in volumes.
                      mountPath:
                        type: string
                        minLength: 1
                        description: Where it appears in the container.
                      subPath:
                        description: A path inside the volume, in place of its root.
                        type: string
                      readOnly:
                        description: Mount it read-only.
                        type: boolean
                workingDir:
                  description: The folder that the command starts in, as in a pod. Under cortex dev it is relative to the file, and the default is the client's project.
                  type: string
                  minLength: 1
                  maxLength: 4096
                url:
                  description: A server that runs elsewhere, or with openapi the base of an API. It gets no pod.
                  type: string
                  maxLength: 2048
                  pattern: ^https?:\/\/[^\s/@?#]+([/?][^\s#]*)?$
                openapi:
                  description: The description of a REST API at url, whose operations become tools.
                  type: object
                  x-kubernetes-validations:
                    - rule: "(has(self.url) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1"
                      message: set exactly one of url, configMapKeyRef
                  properties:
                    url:
                      description: Where the description is. It is sent the server's headers only at the API's own origin.
                      type: string
                      maxLength: 2048
                      pattern: ^https?:\/\/[^\s/@?#]+([/?][^\s#]*)?$
                    configMapKeyRef:
                      description: The key of a ConfigMap that holds the description.
                      type: object
                      required:
                        - name
                        - key
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: Name of a ConfigMap in the same namespace.
                        key:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: Key in that ConfigMap.
                transport:
                  description: "How the server speaks MCP. Default: http with url or port, else stdio."
                  type: string
                  enum:
                    - stdio
                    - http
                    - sse
                port:
                  description: "Where an HTTP server listens. Default: 8080."
                  type: integer
                  minimum: 1
                  maximum: 65535
                path:
                  description: "The path of an HTTP server. Default: /mcp, or /sse for the sse transport."
                  type: string
                  maxLength: 1024
                  pattern: ^\/[!"$-~]*$
                headers:
                  description: HTTP headers sent to the server with every request.
                  maxItems: 32
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "(has(self.value) ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) == 1"
                        message: set exactly one of value, valueFrom
                      - rule: "!self.name.lowerAscii().matches('^(mcp-.*|x-cortex-.*|accept|accept-encoding|connection|content-length|content-type|expect|keep-alive|transfer-encoding|upgrade)$')"
                        message: the gateway sets this header itself
                        fieldPath: .name
                    properties:
                      name:
                        type: string
                        maxLength: 128
                        pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                        description: Name of the header. Host works too.
                      value:
                        description: Its value.
                        type: string
                        maxLength: 8192
                      valueFrom:
                        description: Where to read its value.
                        type: object
                        required:
                          - secretKeyRef
                        properties:
                          secretKeyRef:
                            type: object
                            required:
                              - name
                              - key
                            description: One key of a Secret.
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Name of a Secret in the same namespace.
                              key:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Key in that Secret.
                      prefix:
                        description: Put before the value, such as "Bearer ".
                        type: string
                        maxLength: 128
                forwardIdentity:
                  description: "Tell the server the id, subject and verified email of the person who calls: in each call's _meta, and over HTTP in X-Cortex-Person-* headers too. Default: false."
                  type: boolean
                oauth:
                  description: How Cortex logs in to the server. A url server that answers with an OAuth challenge needs none of it.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.clientSecretFrom) || has(self.privateKeyFrom)) || has(self.clientId)"
                      message: a secret or a key needs clientId too
                    - rule: "!(has(self.clientSecretFrom) && has(self.privateKeyFrom))"
                      message: clientSecretFrom and privateKeyFrom exclude each other
                    - rule: "!(has(self.clientId) && has(self.dynamicRegistration))"
                      message: clientId and dynamicRegistration exclude each other
                    - rule: self.grant != 'clientCredentials' || (has(self.clientSecretFrom) || has(self.privateKeyFrom))
                      message: clientCredentials needs clientId, and clientSecretFrom or privateKeyFrom
                      fieldPath: .grant
                  properties:
                    grant:
                      default: authorizationCode
                      description: "authorizationCode: each caller logs in. clientCredentials: Cortex logs in as itself, for all."
                      type: string
                      enum:
                        - authorizationCode
                        - clientCredentials
                    scopes:
                      description: "The only scopes to ask for. Default: those that the server names, and more when it demands them."
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 256
                        pattern: ^[!#-[\]-~]+$
                    issuer:
                      description: "The authorization server. Default: the one that the server names. A server in a pod needs it."
                      type: string
                      maxLength: 2048
                      pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                    clientId:
                      description: "An application that you have registered there. Default: Cortex registers itself."
                      type: string
                      minLength: 1
                      maxLength: 2048
                    clientSecretFrom:
                      description: Where to read that application's secret.
                      type: object
                      required:
                        - secretKeyRef
                      properties:
                        secretKeyRef:
                          type: object
                          required:
                            - name
                            - key
                          description: One key of a Secret.
                          properties:
                            name:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: Name of a Secret in the same namespace.
                            key:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: Key in that Secret.
                    privateKeyFrom:
                      description: Where to read its RSA or EC key in PEM, for private_key_jwt.
                      type: object
                      required:
                        - secretKeyRef
                      properties:
                        secretKeyRef:
                          type: object
                          required:
                            - name
                            - key
                          description: One key of a Secret.
                          properties:
                            name:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: Name of a Secret in the same namespace.
                            key:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: Key in that Secret.
                    dynamicRegistration:
                      description: Register even where a client metadata document would do, because the issuer cannot reach Cortex.
                      type: boolean
                isolation:
                  default: workspace
                  description: "shared: one process or upstream session for all callers. workspace: one for each workspace. client: one for each window of a client, and the default under cortex dev. pod: a pod for each workspace, asleep until it calls."
                  type: string
                  enum:
                    - shared
                    - workspace
                    - client
                    - pod
                processes:
                  description: Limits on the stdio processes in one pod.
                  type: object
                  properties:
                    max:
                      description: "Most processes at once. Default: as many as fit in the pod's memory."
                      type: integer
                      minimum: 1
                      maximum: 1000
                    idleTimeout:
                      default: 15m
                      description: A workspace's or a window's process ends after this long without a call.
                      type: string
                      pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                tools:
                  description: Which of its tools anyone may call, and how they are offered.
                  type: object
                  properties:
                    allow:
                      description: "Globs (* and ?) on the server's own tool names. Only these are offered. Default: all."
                      maxItems: 512
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 128
                    deny:
                      description: Globs of tools that are never offered, with or without the server's prefix. Deny wins over allow.
                      maxItems: 512
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 128
                    overrides:
                      description: Changes to how single tools are offered.
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 256
                            description: The server's own name for the tool. Filters, rules and pins keep to it.
                          as:
                            description: The name that callers see and use in its place.
                            type: string
                            pattern: ^[-.\w]{1,128}$
                          description:
                            description: The description that callers see in its place.
                            type: string
                            maxLength: 16384
                          arguments:
                            description: Arguments with fixed values. They are taken out of the schema, and no caller can set them.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    pin:
                      description: Digest of the approved tools, instructions, prompts and resource lists, from status.toolsDigest. What differs is withheld; when the tools do, all is.
                      type: string
                      pattern: ^sha256:[0-9a-f]{64}(\+(instructions|prompts|resources|resourceTemplates):[0-9a-f]{64}){0,4}$
                guardrails:
                  description: Checks and rewrites applied to each call.
                  type: object
                  properties:
                    rewriteLoopback:
                      description: 'Point tool arguments that name localhost somewhere else: "caller" for the machine or pod of the caller, or a host name. Default: off.'
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    deny:
                      description: Rules that refuse a tool call. They see the arguments after every rewrite, as the server would.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - when
                        properties:
                          when:
                            type: string
                            minLength: 1
                            maxLength: 4096
                            description: CEL over server, tool (the server's own name for it), args, annotations, workspace (a name) and user (sub, email, name and groups). The call is denied when it is true, or fails.
                          message:
                            description: "What the caller is told. Default: the number of the rule."
                            type: string
                            minLength: 1
                            maxLength: 1024
                    ask:
                      description: Rules that hold a tool call until a person approves it.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - when
                        properties:
                          when:
                            type: string
                            minLength: 1
                            maxLength: 4096
                            description: CEL over server, tool (the server's own name for it), args, annotations, workspace (a name) and user (sub, email, name and groups). The call needs approval when it is true, or fails.
                          message:
                            description: "What the caller and the approver are told. Default: the number of the rule."
                            type: string
                            minLength: 1
                            maxLength: 1024
                          approvers:
                            description: "The people of whom one has to approve. Default: the caller's own user."
                            type: object
                            x-kubernetes-validations:
                              - rule: has(self.groups) || has(self.emails)
                                message: set groups or emails
                            properties:
                              groups:
                                description: Values in the groups claim.
                                minItems: 1
                                maxItems: 64
                                type: array
                                items:
                                  type: string
                                  minLength: 1
                                  maxLength: 256
                              emails:
                                description: Verified addresses, in any letter case.
                                minItems: 1
                                maxItems: 64
                                type: array
                                items:
                                  type: string
                                  minLength: 1
                                  maxLength: 256
                    redactSecrets:
                      description: "Mask well-known credential formats in results, errors, progress, log lines and questions. Default: off."
                      type: boolean
                    processors:
                      description: More ExtMCP servers to ask, in order, before the rules.
                      maxItems: 8
                      type: array
                      items:
                        type: object
                        required:
                          - address
                        properties:
                          address:
                            type: string
                            maxLength: 260
                            pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$
                            description: host:port of an ExtMCP server, in plaintext gRPC.
                          methods:
                            default:
                              tools/call: request
                            description: "When it is asked: from a method, a prefix such as resources/*, or *, to request, response or full (both). The most exact entry counts."
                            type: object
                            maxProperties: 10
                            x-kubernetes-validations:
                              - rule: size(self) > 0
                                message: name at least one method
                              - rule: self.all(method, method in ['tools/call', 'prompts/get', 'resources/read', 'resources/subscribe', 'completion/complete', 'tools/*', 'prompts/*', 'resources/*', 'completion/*', '*'])
                                message: a method must be one of tools/call, prompts/get, resources/read, resources/subscribe, completion/complete, tools/*, prompts/*, resources/*, completion/*, *; lists pass no processor
                            additionalProperties:
                              type: string
                              enum:
                                - request
                                - response
                                - full
                          failureMode:
                            default: failClosed
                            description: Whether a call is refused or goes on when the processor gives no valid answer.
                            type: string
                            enum:
                              - failClosed
                              - failOpen
                          timeout:
                            default: 10s
                            description: How long to wait for each answer.
                            type: string
                            pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                timeout:
                  default: 5m
                  description: Deadline of one call.
                  type: string
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                startupTimeout:
                  description: "How long the start and the handshake may take. Default: 2m over stdio, and 30s over HTTP."
                  type: string
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                replicas:
                  description: Number of pods. Leave it unset to let an HPA or kubectl scale decide.
                  type: integer
                  minimum: 1
                  maximum: 1000
                sleepAfter:
                  description: "Scale to zero after this long without a call. Default: never, or 15m with isolation: pod."
                  type: string
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                host:
                  description: "Host name of its route. Default: the install's host."
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                suspend:
                  default: false
                  description: Run no pod and offer no tools, and delete nothing.
                  type: boolean
            status:
              default:
                observedGeneration: -1
              description: What the operator and the gateway see.
              type: object
              properties:
                observedGeneration:
                  default: -1
                  description: The generation that this status describes; -1 until first seen.
                  type: integer
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                      observedGeneration:
                        type: integer
                url:
                  description: Where clients reach this server alone.
                  type: string
                protocolVersion:
                  description: The MCP revision that the server speaks.
                  type: string
                serverInfo:
                  description: What the server says that it is.
                  type: object
                  required:
                    - name
                    - version
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                tools:
                  description: How many tools it offers.
                  type: integer
                toolsDigest:
                  description: Digest of its tools, instructions, prompts and resource lists, for tools.pin.
                  type: string
