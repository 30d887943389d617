# Written by `make generate`. Edit the schema instead.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentworkspaces.cortex.dev
spec:
  group: cortex.dev
  scope: Namespaced
  names:
    kind: AgentWorkspace
    plural: agentworkspaces
    singular: agentworkspace
    shortNames:
      - aw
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
        - name: Agent
          type: string
          jsonPath: .spec.agent
        - name: Servers
          type: integer
          jsonPath: .status.servers
        - name: Token
          type: string
          jsonPath: .status.tokenSecret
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
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 40
              message: metadata.name must be at most 40 characters, since the names of its children are made from it
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
              message: metadata.name must start with a letter and hold only a-z, 0-9 and "-"
          description: "The identity of an agent, a laptop or a CI job: a token, and the tools that it may call."
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Its credential, its grants and its pod.
              default: {}
              type: object
              x-kubernetes-validations:
                - rule: "!has(self.command) || has(self.agent) || has(self.image)"
                  message: "command needs a pod: set agent or image"
                  fieldPath: .command
                - rule: "!has(self.env) || has(self.agent) || has(self.image)"
                  message: "env needs a pod: set agent or image"
                  fieldPath: .env
                - rule: "!has(self.envFrom) || has(self.agent) || has(self.image)"
                  message: "envFrom needs a pod: set agent or image"
                  fieldPath: .envFrom
                - rule: "!has(self.resources) || has(self.agent) || has(self.image)"
                  message: "resources needs a pod: set agent or image"
                  fieldPath: .resources
                - rule: "!has(self.podTemplate) || has(self.agent) || has(self.image)"
                  message: "podTemplate needs a pod: set agent or image"
                  fieldPath: .podTemplate
                - rule: "!has(self.egress) || has(self.agent) || has(self.image)"
                  message: "egress needs a pod: set agent or image"
                  fieldPath: .egress
                - rule: "!has(self.storage) || has(self.agent) || has(self.image)"
                  message: "storage needs a pod: set agent or image"
                  fieldPath: .storage
                - rule: "!has(self.git) || has(self.agent) || has(self.image)"
                  message: "git needs a pod: set agent or image"
                  fieldPath: .git
                - rule: "!has(self.skills) || has(self.agent) || has(self.image)"
                  message: "skills needs a pod: set agent or image"
                  fieldPath: .skills
                - rule: "!has(self.files) || has(self.agent) || has(self.image)"
                  message: "files needs a pod: set agent or image"
                  fieldPath: .files
                - rule: "!has(self.ports) || has(self.agent) || has(self.image)"
                  message: "ports needs a pod: set agent or image"
                  fieldPath: .ports
              properties:
                agent:
                  description: Picks the image, and where and how the MCP config is written. With no agent or image there is no pod.
                  type: string
                  enum:
                    - copilot
                    - antigravity
                    - claude
                    - gemini
                    - codex
                image:
                  description: "Any image. Default: the agent's, from the settings."
                  type: string
                  minLength: 1
                  maxLength: 512
                  pattern: ^\S+$
                command:
                  description: "What to run. Default: nothing; the pod waits for `cortex workspace shell`."
                  minItems: 1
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
                  description: "Where the pod may connect, besides the gateway. Default: DNS and public addresses."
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
                storage:
                  description: The volume that holds the home folder and /workspace. It outlasts the resource.
                  type: object
                  properties:
                    size:
                      description: "It can grow where its class allows, and never shrink. Default: 10Gi."
                      type: string
                      pattern: ^[1-9]\d*(\.\d+)?([KMGT]i|[kMGT])$
                    storageClassName:
                      description: "Fixed once the volume exists. Default: the cluster's."
                      type: string
                      minLength: 1
                      maxLength: 253
                git:
                  description: A repository to clone into /workspace, once. It is never reset.
                  type: object
                  required:
                    - url
                  properties:
                    url:
                      type: string
                      maxLength: 2048
                      pattern: ^((https?|git):\/\/[^\s/@]+\/|ssh:\/\/(\w[-\w.]*@)?\w[^\s/@]*\/|\w[-\w.]*@\w[-\w.]*:)\S+$
                      description: The repository.
                    ref:
                      description: "A branch, a tag or a full commit id. Default: the repository's default branch."
                      type: string
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                    secretRef:
                      description: Holds ssh-privatekey, and optionally known_hosts; or token (or password), and optionally username.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: Name of a Secret in the same namespace.
                    name:
                      description: The author's name in commits.
                      type: string
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                    email:
                      description: The author's address in commits.
                      type: string
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                skills:
                  description: Skills to place in the agent's skills folder.
                  maxItems: 64
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) == 1"
                        message: set exactly one of configMap, secret
                    properties:
                      name:
                        type: string
                        maxLength: 64
                        pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                        description: Name of the skill's folder. Each key, such as SKILL.md, is a file in it.
                      configMap:
                        description: Name of a ConfigMap in the same namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      secret:
                        description: Name of a Secret in the same namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                files:
                  description: Files to place.
                  maxItems: 64
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - path
                  items:
                    type: object
                    required:
                      - path
                    x-kubernetes-validations:
                      - rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) == 1"
                        message: set exactly one of configMap, secret
                    properties:
                      path:
                        type: string
                        maxLength: 1024
                        pattern: ^(~|\/workspace)(\/(\.?[^./]|\.\.[^/])[^/]*)+$
                        description: Under ~/ or /workspace/. With key it is a file; without, a folder with a file for each key.
                      configMap:
                        description: Name of a ConfigMap in the same namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      secret:
                        description: Name of a Secret in the same namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      key:
                        description: The one key to place.
                        type: string
                        minLength: 1
                        maxLength: 253
                ports:
                  description: The ports of its dev servers.
                  maxItems: 32
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - port
                  items:
                    type: object
                    required:
                      - port
                    properties:
                      port:
                        type: integer
                        minimum: 1
                        maximum: 60999
                        description: Where the dev server listens. Loopback is enough.
                      host:
                        description: Serve it at this host name, to those who have the workspace's token.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                servers:
                  description: What this workspace may use. Nothing is granted by default. A deny in any matching entry wins.
                  maxItems: 512
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 128
                        description: Name of an McpServer, or a glob (* and ?).
                      tools:
                        description: "Which of its tools. Default: all."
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
                      prompts:
                        description: "Which of its prompts. Default: all, or none with tools.allow."
                        type: object
                        properties:
                          allow:
                            description: "Globs on the server's own prompt names. Only these are offered. Default: all."
                            maxItems: 512
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 128
                          deny:
                            description: Globs of prompts that are never offered, with or without the server's prefix.
                            maxItems: 512
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 128
                      resources:
                        description: "Which of its resources. Default: all, or none with tools.allow."
                        type: object
                        properties:
                          allow:
                            description: "Globs on the server's own URIs. Only these can be read. Default: all."
                            maxItems: 512
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 1024
                          deny:
                            description: Globs of URIs that can never be read, with or without the server's prefix.
                            maxItems: 512
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 1024
                tokenFrom:
                  description: "Bring a token. Default: the operator makes one, in the Secret ws-<name> under the key token, unless the workspace has oidc and no pod."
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
                oidc:
                  description: A JWT of the install's OIDC issuer acts as this workspace when each claim named here has one of its values.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.sub) || has(self.email) || has(self.groups)
                      message: set sub, email or groups
                  properties:
                    sub:
                      description: Values of the sub claim.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 256
                    email:
                      description: Addresses, in any letter case. Only a verified one counts.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 256
                    groups:
                      description: Values in the groups claim.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 256
                rateLimit:
                  description: "Calls past the limit are refused, with the time to wait. Default: no limit."
                  type: object
                  required:
                    - callsPerMinute
                  properties:
                    callsPerMinute:
                      type: integer
                      minimum: 1
                      maximum: 10000000
                      description: Tool calls, counted by each gateway replica.
                guardrails:
                  description: Rules for every server that it calls, besides each server's own.
                  type: object
                  properties:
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
                toolSearch:
                  default: false
                  description: List three tools, one to search and two to call, in place of all.
                  type: boolean
                suspend:
                  default: false
                  description: Run no pod and refuse its token, and delete nothing.
                  type: boolean
            status:
              default:
                observedGeneration: -1
              description: What the operator sees.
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
                  description: Where its clients connect.
                  type: string
                tokenSecret:
                  description: The Secret that holds its token, if it has one.
                  type: string
                servers:
                  description: How many servers its grants match.
                  type: integer
