# Written by `make generate`, from the kustomize manifests and scripts/chart.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: mcpservers.cortex.dev
spec:
  group: cortex.dev
  names:
    categories:
      - cortex
    kind: McpServer
    plural: mcpservers
    shortNames:
      - mcps
    singular: mcpserver
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Status
          type: string
        - jsonPath: .status.tools
          name: Tools
          type: integer
        - jsonPath: .status.url
          name: URL
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
        - jsonPath: .status.conditions[?(@.type=="Ready")].message
          name: Message
          priority: 1
          type: string
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: An MCP server whose tools the Cortex gateway offers to the workspaces that were granted them.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What to run, and how the gateway offers it.
              properties:
                args:
                  description: Arguments, after command. $(NAME) expands to a variable of env.
                  items:
                    maxLength: 32768
                    type: string
                  maxItems: 256
                  type: array
                command:
                  description: What to run. Without image it runs on a stock Node image, or on a stock uv image for uv and uvx.
                  items:
                    maxLength: 32768
                    type: string
                  maxItems: 256
                  minItems: 1
                  type: array
                egress:
                  description: "Where the pod may connect. Default: DNS and public addresses only."
                  properties:
                    hosts:
                      description: Public hosts that the pod reaches through the egress proxy. With no :port, on 443 and 80.
                      items:
                        maxLength: 261
                        pattern: ^(\*\.)?([a-z0-9_]([-a-z0-9_]*[a-z0-9])?\.)+[a-z]([-a-z0-9]*[a-z0-9])?(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?$
                        type: string
                      maxItems: 256
                      type: array
                    internet:
                      description: "Whether the pod may connect to public addresses. Default: false with hosts or to, else true."
                      type: boolean
                    to:
                      description: NetworkPolicy egress rules for what the pod may reach.
                      items:
                        properties:
                          ports:
                            description: Ports. None means every port.
                            items:
                              properties:
                                endPort:
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                                port:
                                  x-kubernetes-preserve-unknown-fields: true
                                protocol:
                                  enum:
                                    - TCP
                                    - UDP
                                    - SCTP
                                  type: string
                              type: object
                            type: array
                          to:
                            description: Destinations. None means every address.
                            items:
                              properties:
                                ipBlock:
                                  properties:
                                    cidr:
                                      type: string
                                    except:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                    - cidr
                                  type: object
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                          - key
                                          - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                podSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            enum:
                                              - In
                                              - NotIn
                                              - Exists
                                              - DoesNotExist
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                          - key
                                          - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                              type: object
                            type: array
                        type: object
                      maxItems: 64
                      type: array
                  type: object
                env:
                  description: Environment variables, as in a pod.
                  items:
                    properties:
                      name:
                        description: Name of the variable.
                        maxLength: 253
                        pattern: ^[ -<>-~]+$
                        type: string
                      value:
                        description: Its value. $(NAME) expands to an earlier variable.
                        type: string
                      valueFrom:
                        description: Where to read its value.
                        properties:
                          configMapKeyRef:
                            description: A key of a ConfigMap.
                            properties:
                              key:
                                description: Key in the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              optional:
                                description: Go on without it when it is missing.
                                type: boolean
                            required:
                              - name
                              - key
                            type: object
                          fieldRef:
                            description: A field of the pod.
                            properties:
                              apiVersion:
                                type: string
                              fieldPath:
                                type: string
                            required:
                              - fieldPath
                            type: object
                          resourceFieldRef:
                            description: A request or limit of the container.
                            properties:
                              containerName:
                                type: string
                              divisor:
                                x-kubernetes-preserve-unknown-fields: true
                              resource:
                                type: string
                            required:
                              - resource
                            type: object
                          secretKeyRef:
                            description: A key of a Secret.
                            properties:
                              key:
                                description: Key in the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              optional:
                                description: Go on without it when it is missing.
                                type: boolean
                            required:
                              - name
                              - key
                            type: object
                        type: object
                        x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef, resourceFieldRef
                            rule: "(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) + (has(self.fieldRef) ? 1 : 0) + (has(self.resourceFieldRef) ? 1 : 0) == 1"
                    required:
                      - name
                    type: object
                    x-kubernetes-validations:
                      - message: set value or valueFrom, not both
                        rule: "!(has(self.value) && has(self.valueFrom))"
                  maxItems: 256
                  type: array
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                envFrom:
                  description: Secrets and ConfigMaps to take variables from.
                  items:
                    properties:
                      configMapRef:
                        description: Every key of a ConfigMap.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          optional:
                            description: Go on without it when it is missing.
                            type: boolean
                        required:
                          - name
                        type: object
                      prefix:
                        description: Put before each name.
                        type: string
                      secretRef:
                        description: Every key of a Secret.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          optional:
                            description: Go on without it when it is missing.
                            type: boolean
                        required:
                          - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                      - message: set exactly one of secretRef, configMapRef
                        rule: "(has(self.secretRef) ? 1 : 0) + (has(self.configMapRef) ? 1 : 0) == 1"
                  maxItems: 64
                  type: array
                forwardIdentity:
                  description: "Tell the server the id, subject and verified email of the person who calls: in each call's _meta, and over HTTP in X-Cortex-Person-* headers too. Default: false."
                  type: boolean
                guardrails:
                  description: Checks and rewrites applied to each call.
                  properties:
                    ask:
                      description: Rules that hold a tool call until a person approves it.
                      items:
                        properties:
                          approvers:
                            description: "The people of whom one has to approve. Default: the caller's own user."
                            properties:
                              emails:
                                description: Verified addresses, in any letter case.
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                              groups:
                                description: Values in the groups claim.
                                items:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                            type: object
                            x-kubernetes-validations:
                              - message: set groups or emails
                                rule: has(self.groups) || has(self.emails)
                          message:
                            description: "What the caller and the approver are told. Default: the number of the rule."
                            maxLength: 1024
                            minLength: 1
                            type: string
                          when:
                            description: CEL over server, tool (the server's own name for it), args, annotations, workspace (a name) and user (sub, email, name and groups). The call needs approval when it is true, or fails.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                          - when
                        type: object
                      maxItems: 64
                      type: array
                    deny:
                      description: Rules that refuse a tool call. They see the arguments after every rewrite, as the server would.
                      items:
                        properties:
                          message:
                            description: "What the caller is told. Default: the number of the rule."
                            maxLength: 1024
                            minLength: 1
                            type: string
                          when:
                            description: CEL over server, tool (the server's own name for it), args, annotations, workspace (a name) and user (sub, email, name and groups). The call is denied when it is true, or fails.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                          - when
                        type: object
                      maxItems: 64
                      type: array
                    processors:
                      description: More ExtMCP servers to ask, in order, before the rules.
                      items:
                        properties:
                          address:
                            description: host:port of an ExtMCP server, in plaintext gRPC.
                            maxLength: 260
                            pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$
                            type: string
                          failureMode:
                            default: failClosed
                            description: Whether a call is refused or goes on when the processor gives no valid answer.
                            enum:
                              - failClosed
                              - failOpen
                            type: string
                          methods:
                            additionalProperties:
                              enum:
                                - request
                                - response
                                - full
                              type: string
                            default:
                              tools/call: request
                            description: "When it is asked: from a method, a prefix such as resources/*, or *, to request, response or full (both). The most exact entry counts."
                            maxProperties: 10
                            type: object
                            x-kubernetes-validations:
                              - message: name at least one method
                                rule: size(self) > 0
                              - message: a method must be one of tools/call, prompts/get, resources/read, resources/subscribe, completion/complete, tools/*, prompts/*, resources/*, completion/*, *; lists pass no processor
                                rule: self.all(method, method in ['tools/call', 'prompts/get', 'resources/read', 'resources/subscribe', 'completion/complete', 'tools/*', 'prompts/*', 'resources/*', 'completion/*', '*'])
                          timeout:
                            default: 10s
                            description: How long to wait for each answer.
                            pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                            type: string
                        required:
                          - address
                        type: object
                      maxItems: 8
                      type: array
                    redactSecrets:
                      description: "Mask well-known credential formats in results, errors, progress, log lines and questions. Default: off."
                      type: boolean
                    rewriteLoopback:
                      description: 'Point tool arguments that name localhost somewhere else: "caller" for the machine or pod of the caller, or a host name. Default: off.'
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  type: object
                headers:
                  description: HTTP headers sent to the server with every request.
                  items:
                    properties:
                      name:
                        description: Name of the header. Host works too.
                        maxLength: 128
                        pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                        type: string
                      prefix:
                        description: Put before the value, such as "Bearer ".
                        maxLength: 128
                        type: string
                      value:
                        description: Its value.
                        maxLength: 8192
                        type: string
                      valueFrom:
                        description: Where to read its value.
                        properties:
                          secretKeyRef:
                            description: One key of a Secret.
                            properties:
                              key:
                                description: Key in that Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of a Secret in the same namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                              - name
                              - key
                            type: object
                        required:
                          - secretKeyRef
                        type: object
                    required:
                      - name
                    type: object
                    x-kubernetes-validations:
                      - message: set exactly one of value, valueFrom
                        rule: "(has(self.value) ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) == 1"
                      - fieldPath: .name
                        message: the gateway sets this header itself
                        rule: "!self.name.lowerAscii().matches('^(mcp-.*|x-cortex-.*|accept|accept-encoding|connection|content-length|content-type|expect|keep-alive|transfer-encoding|upgrade)$')"
                  maxItems: 32
                  type: array
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                host:
                  description: "Host name of its route. Default: the install's host."
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                image:
                  description: Any image, distroless and musl included. In a pod, one that speaks stdio needs command too.
                  maxLength: 512
                  minLength: 1
                  pattern: ^\S+$
                  type: string
                isolation:
                  default: workspace
                  description: "shared: one process or upstream session for all callers. workspace: one for each workspace. client: one for each window of a client, and the default under cortex dev. pod: a pod for each workspace, asleep until it calls."
                  enum:
                    - shared
                    - workspace
                    - client
                    - pod
                  type: string
                oauth:
                  description: How Cortex logs in to the server. A url server that answers with an OAuth challenge needs none of it.
                  properties:
                    clientId:
                      description: "An application that you have registered there. Default: Cortex registers itself."
                      maxLength: 2048
                      minLength: 1
                      type: string
                    clientSecretFrom:
                      description: Where to read that application's secret.
                      properties:
                        secretKeyRef:
                          description: One key of a Secret.
                          properties:
                            key:
                              description: Key in that Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: Name of a Secret in the same namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                            - name
                            - key
                          type: object
                      required:
                        - secretKeyRef
                      type: object
                    dynamicRegistration:
                      description: Register even where a client metadata document would do, because the issuer cannot reach Cortex.
                      type: boolean
                    grant:
                      default: authorizationCode
                      description: "authorizationCode: each caller logs in. clientCredentials: Cortex logs in as itself, for all."
                      enum:
                        - authorizationCode
                        - clientCredentials
                      type: string
                    issuer:
                      description: "The authorization server. Default: the one that the server names. A server in a pod needs it."
                      maxLength: 2048
                      pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                      type: string
                    privateKeyFrom:
                      description: Where to read its RSA or EC key in PEM, for private_key_jwt.
                      properties:
                        secretKeyRef:
                          description: One key of a Secret.
                          properties:
                            key:
                              description: Key in that Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: Name of a Secret in the same namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                            - name
                            - key
                          type: object
                      required:
                        - secretKeyRef
                      type: object
                    scopes:
                      description: "The only scopes to ask for. Default: those that the server names, and more when it demands them."
                      items:
                        maxLength: 256
                        pattern: ^[!#-[\]-~]+$
                        type: string
                      maxItems: 64
                      type: array
                  type: object
                  x-kubernetes-validations:
                    - message: a secret or a key needs clientId too
                      rule: "!(has(self.clientSecretFrom) || has(self.privateKeyFrom)) || has(self.clientId)"
                    - message: clientSecretFrom and privateKeyFrom exclude each other
                      rule: "!(has(self.clientSecretFrom) && has(self.privateKeyFrom))"
                    - message: clientId and dynamicRegistration exclude each other
                      rule: "!(has(self.clientId) && has(self.dynamicRegistration))"
                    - fieldPath: .grant
                      message: clientCredentials needs clientId, and clientSecretFrom or privateKeyFrom
                      rule: self.grant != 'clientCredentials' || (has(self.clientSecretFrom) || has(self.privateKeyFrom))
                openapi:
                  description: The description of a REST API at url, whose operations become tools.
                  properties:
                    configMapKeyRef:
                      description: The key of a ConfigMap that holds the description.
                      properties:
                        key:
                          description: Key in that ConfigMap.
                          maxLength: 253
                          minLength: 1
                          type: string
                        name:
                          description: Name of a ConfigMap in the same namespace.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                        - name
                        - key
                      type: object
                    url:
                      description: Where the description is. It is sent the server's headers only at the API's own origin.
                      maxLength: 2048
                      pattern: ^https?:\/\/[^\s/@?#]+([/?][^\s#]*)?$
                      type: string
                  type: object
                  x-kubernetes-validations:
                    - message: set exactly one of url, configMapKeyRef
                      rule: "(has(self.url) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1"
                path:
                  description: "The path of an HTTP server. Default: /mcp, or /sse for the sse transport."
                  maxLength: 1024
                  pattern: ^\/[!"$-~]*$
                  type: string
                podTemplate:
                  description: Merged over the generated pod template. It cannot take Cortex's own labels or service accounts.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                port:
                  description: "Where an HTTP server listens. Default: 8080."
                  maximum: 65535
                  minimum: 1
                  type: integer
                processes:
                  description: Limits on the stdio processes in one pod.
                  properties:
                    idleTimeout:
                      default: 15m
                      description: A workspace's or a window's process ends after this long without a call.
                      pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                      type: string
                    max:
                      description: "Most processes at once. Default: as many as fit in the pod's memory."
                      maximum: 1000
                      minimum: 1
                      type: integer
                  type: object
                replicas:
                  description: Number of pods. Leave it unset to let an HPA or kubectl scale decide.
                  maximum: 1000
                  minimum: 1
                  type: integer
                resources:
                  description: Requests and limits, as in a pod. Those left out get defaults.
                  properties:
                    limits:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: What the container may use at most.
                      type: object
                    requests:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: What the scheduler reserves.
                      type: object
                  type: object
                sleepAfter:
                  description: "Scale to zero after this long without a call. Default: never, or 15m with isolation: pod."
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                  type: string
                startupTimeout:
                  description: "How long the start and the handshake may take. Default: 2m over stdio, and 30s over HTTP."
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                  type: string
                suspend:
                  default: false
                  description: Run no pod and offer no tools, and delete nothing.
                  type: boolean
                timeout:
                  default: 5m
                  description: Deadline of one call.
                  pattern: ^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$
                  type: string
                tools:
                  description: Which of its tools anyone may call, and how they are offered.
                  properties:
                    allow:
                      description: "Globs (* and ?) on the server's own tool names. Only these are offered. Default: all."
                      items:
                        maxLength: 128
                        minLength: 1
                        type: string
                      maxItems: 512
                      type: array
                    deny:
                      description: Globs of tools that are never offered, with or without the server's prefix. Deny wins over allow.
                      items:
                        maxLength: 128
                        minLength: 1
                        type: string
                      maxItems: 512
                      type: array
                    overrides:
                      description: Changes to how single tools are offered.
                      items:
                        properties:
                          arguments:
                            description: Arguments with fixed values. They are taken out of the schema, and no caller can set them.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          as:
                            description: The name that callers see and use in its place.
                            pattern: ^[-.\w]{1,128}$
                            type: string
                          description:
                            description: The description that callers see in its place.
                            maxLength: 16384
                            type: string
                          name:
                            description: The server's own name for the tool. Filters, rules and pins keep to it.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                          - name
                        type: object
                      maxItems: 256
                      type: array
                      x-kubernetes-list-map-keys:
                        - name
                      x-kubernetes-list-type: map
                    pin:
                      description: Digest of the approved tools, instructions, prompts and resource lists, from status.toolsDigest. What differs is withheld; when the tools do, all is.
                      pattern: ^sha256:[0-9a-f]{64}(\+(instructions|prompts|resources|resourceTemplates):[0-9a-f]{64}){0,4}$
                      type: string
                  type: object
                transport:
                  description: "How the server speaks MCP. Default: http with url or port, else stdio."
                  enum:
                    - stdio
                    - http
                    - sse
                  type: string
                url:
                  description: A server that runs elsewhere, or with openapi the base of an API. It gets no pod.
                  maxLength: 2048
                  pattern: ^https?:\/\/[^\s/@?#]+([/?][^\s#]*)?$
                  type: string
                volumeMounts:
                  description: Where the volumes are mounted.
                  items:
                    properties:
                      mountPath:
                        description: Where it appears in the container.
                        minLength: 1
                        type: string
                      name:
                        description: Name of an entry in volumes.
                        maxLength: 253
                        minLength: 1
                        type: string
                      readOnly:
                        description: Mount it read-only.
                        type: boolean
                      subPath:
                        description: A path inside the volume, in place of its root.
                        type: string
                    required:
                      - name
                      - mountPath
                    type: object
                  maxItems: 64
                  type: array
                volumes:
                  description: Volumes, as in a pod.
                  items:
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  maxItems: 64
                  type: array
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                workingDir:
                  description: The folder that the command starts in, as in a pod. Under cortex dev it is relative to the file, and the default is the client's project.
                  maxLength: 4096
                  minLength: 1
                  type: string
              type: object
              x-kubernetes-validations:
                - message: set command, image or url
                  rule: has(self.command) || has(self.image) || has(self.url)
                - fieldPath: .image
                  message: "url and image exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.image))"
                - fieldPath: .command
                  message: "url and command exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.command))"
                - fieldPath: .args
                  message: "url and args exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.args))"
                - fieldPath: .env
                  message: "url and env exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.env))"
                - fieldPath: .envFrom
                  message: "url and envFrom exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.envFrom))"
                - fieldPath: .resources
                  message: "url and resources exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.resources))"
                - fieldPath: .podTemplate
                  message: "url and podTemplate exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.podTemplate))"
                - fieldPath: .egress
                  message: "url and egress exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.egress))"
                - fieldPath: .volumes
                  message: "url and volumes exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.volumes))"
                - fieldPath: .volumeMounts
                  message: "url and volumeMounts exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.volumeMounts))"
                - fieldPath: .workingDir
                  message: "url and workingDir exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.workingDir))"
                - fieldPath: .port
                  message: "url and port exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.port))"
                - fieldPath: .path
                  message: "url and path exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.path))"
                - fieldPath: .replicas
                  message: "url and replicas exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.replicas))"
                - fieldPath: .sleepAfter
                  message: "url and sleepAfter exclude each other: a server with a url has no pod"
                  rule: "!(has(self.url) && has(self.sleepAfter))"
                - fieldPath: .command
                  message: an image that speaks stdio needs command too; for an HTTP server, set port
                  rule: "!has(self.image) || has(self.command) || has(self.transport) || has(self.port)"
                - fieldPath: .url
                  message: url applies only to a server that speaks HTTP; see transport
                  rule: "!has(self.url) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .port
                  message: port applies only to a server that speaks HTTP; see transport
                  rule: "!has(self.port) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .path
                  message: path applies only to a server that speaks HTTP; see transport
                  rule: "!has(self.path) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .headers
                  message: headers applies only to a server that speaks HTTP; see transport
                  rule: "!has(self.headers) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .oauth
                  message: oauth applies only to a server that speaks HTTP; see transport
                  rule: "!has(self.oauth) || !(has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .openapi
                  message: openapi needs url, which is the API's base, and no transport
                  rule: "!has(self.openapi) || (has(self.url) && !has(self.transport))"
                - fieldPath: .processes
                  message: processes applies only to a server that speaks stdio; see transport
                  rule: "!has(self.processes) || (has(self.transport) ? self.transport == 'stdio' : !has(self.url) && !has(self.port))"
                - fieldPath: .oauth
                  message: a server in a pod needs oauth.issuer
                  rule: "!has(self.oauth) || has(self.url) || has(self.oauth.issuer)"
                - fieldPath: .oauth
                  message: "oauth excludes sleepAfter and isolation: pod: each account's tools are read from a running server"
                  rule: "!has(self.oauth) || !(has(self.sleepAfter) || self.isolation == 'pod')"
                - fieldPath: .url
                  message: "isolation: pod and url exclude each other: each workspace gets one pod"
                  rule: "!(has(self.url) && self.isolation == 'pod')"
                - fieldPath: .replicas
                  message: "isolation: pod and replicas exclude each other: each workspace gets one pod"
                  rule: "!(has(self.replicas) && self.isolation == 'pod')"
            status:
              default:
                observedGeneration: -1
              description: What the operator and the gateway see.
              properties:
                conditions:
                  description: Ready, Reconciling and Stalled.
                  items:
                    properties:
                      lastTransitionTime:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      reason:
                        type: string
                      status:
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                observedGeneration:
                  default: -1
                  description: The generation that this status describes; -1 until first seen.
                  type: integer
                protocolVersion:
                  description: The MCP revision that the server speaks.
                  type: string
                serverInfo:
                  description: What the server says that it is.
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                  required:
                    - name
                    - version
                  type: object
                tools:
                  description: How many tools it offers.
                  type: integer
                toolsDigest:
                  description: Digest of its tools, instructions, prompts and resource lists, for tools.pin.
                  type: string
                url:
                  description: Where clients reach this server alone.
                  type: string
              type: object
          required:
            - apiVersion
            - kind
            - metadata
            - spec
          type: object
          x-kubernetes-validations:
            - message: metadata.name must be at most 40 characters, since the names of its children are made from it
              rule: size(self.metadata.name) <= 40
            - message: metadata.name must start with a letter and hold only a-z, 0-9 and "-"
              rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
            - message: "metadata.name is reserved: it cannot be cortex, guardrails, inspector, mcp, sse, messages, healthz, readyz"
              rule: "!(self.metadata.name in ['cortex', 'guardrails', 'inspector', 'mcp', 'sse', 'messages', 'healthz', 'readyz'])"
      served: true
      storage: true
      subresources:
        status: {}
