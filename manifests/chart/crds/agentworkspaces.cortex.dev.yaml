# Written by `make generate`, from the kustomize manifests and scripts/chart.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: agentworkspaces.cortex.dev
spec:
  group: cortex.dev
  names:
    categories:
      - cortex
    kind: AgentWorkspace
    plural: agentworkspaces
    shortNames:
      - aw
    singular: agentworkspace
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Status
          type: string
        - jsonPath: .spec.agent
          name: Agent
          type: string
        - jsonPath: .status.servers
          name: Servers
          type: integer
        - jsonPath: .status.tokenSecret
          name: Token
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
          description: "The identity of an agent, a laptop or a CI job: a token, and the tools that it may call."
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              description: Its credential, its grants and its pod.
              properties:
                agent:
                  description: Picks the image, and where and how the MCP config is written. With no agent or image there is no pod.
                  enum:
                    - copilot
                    - antigravity
                    - claude
                    - gemini
                    - codex
                  type: string
                command:
                  description: "What to run. Default: nothing; the pod waits for `cortex workspace shell`."
                  items:
                    maxLength: 32768
                    type: string
                  maxItems: 256
                  minItems: 1
                  type: array
                egress:
                  description: "Where the pod may connect, besides the gateway. Default: DNS and public addresses."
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
                files:
                  description: Files to place.
                  items:
                    properties:
                      configMap:
                        description: Name of a ConfigMap in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                      key:
                        description: The one key to place.
                        maxLength: 253
                        minLength: 1
                        type: string
                      path:
                        description: Under ~/ or /workspace/. With key it is a file; without, a folder with a file for each key.
                        maxLength: 1024
                        pattern: ^(~|\/workspace)(\/(\.?[^./]|\.\.[^/])[^/]*)+$
                        type: string
                      secret:
                        description: Name of a Secret in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                      - path
                    type: object
                    x-kubernetes-validations:
                      - message: set exactly one of configMap, secret
                        rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) == 1"
                  maxItems: 64
                  type: array
                  x-kubernetes-list-map-keys:
                    - path
                  x-kubernetes-list-type: map
                git:
                  description: A repository to clone into /workspace, once. It is never reset.
                  properties:
                    email:
                      description: The author's address in commits.
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                      type: string
                    name:
                      description: The author's name in commits.
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                      type: string
                    ref:
                      description: "A branch, a tag or a full commit id. Default: the repository's default branch."
                      maxLength: 256
                      pattern: ^[^\n\r]+$
                      type: string
                    secretRef:
                      description: Holds ssh-privatekey, and optionally known_hosts; or token (or password), and optionally username.
                      properties:
                        name:
                          description: Name of a Secret in the same namespace.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                        - name
                      type: object
                    url:
                      description: The repository.
                      maxLength: 2048
                      pattern: ^((https?|git):\/\/[^\s/@]+\/|ssh:\/\/(\w[-\w.]*@)?\w[^\s/@]*\/|\w[-\w.]*@\w[-\w.]*:)\S+$
                      type: string
                  required:
                    - url
                  type: object
                guardrails:
                  description: Rules for every server that it calls, besides each server's own.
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
                    redactSecrets:
                      description: "Mask well-known credential formats in results, errors, progress, log lines and questions. Default: off."
                      type: boolean
                  type: object
                image:
                  description: "Any image. Default: the agent's, from the settings."
                  maxLength: 512
                  minLength: 1
                  pattern: ^\S+$
                  type: string
                oidc:
                  description: A JWT of the install's OIDC issuer acts as this workspace when each claim named here has one of its values.
                  properties:
                    email:
                      description: Addresses, in any letter case. Only a verified one counts.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                    groups:
                      description: Values in the groups claim.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                    sub:
                      description: Values of the sub claim.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                  type: object
                  x-kubernetes-validations:
                    - message: set sub, email or groups
                      rule: has(self.sub) || has(self.email) || has(self.groups)
                podTemplate:
                  description: Merged over the generated pod template. It cannot take Cortex's own labels or service accounts.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                ports:
                  description: The ports of its dev servers.
                  items:
                    properties:
                      host:
                        description: Serve it at this host name, to those who have the workspace's token.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      port:
                        description: Where the dev server listens. Loopback is enough.
                        maximum: 60999
                        minimum: 1
                        type: integer
                    required:
                      - port
                    type: object
                  maxItems: 32
                  type: array
                  x-kubernetes-list-map-keys:
                    - port
                  x-kubernetes-list-type: map
                rateLimit:
                  description: "Calls past the limit are refused, with the time to wait. Default: no limit."
                  properties:
                    callsPerMinute:
                      description: Tool calls, counted by each gateway replica.
                      maximum: 10000000
                      minimum: 1
                      type: integer
                  required:
                    - callsPerMinute
                  type: object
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
                servers:
                  description: What this workspace may use. Nothing is granted by default. A deny in any matching entry wins.
                  items:
                    properties:
                      name:
                        description: Name of an McpServer, or a glob (* and ?).
                        maxLength: 128
                        minLength: 1
                        type: string
                      prompts:
                        description: "Which of its prompts. Default: all, or none with tools.allow."
                        properties:
                          allow:
                            description: "Globs on the server's own prompt names. Only these are offered. Default: all."
                            items:
                              maxLength: 128
                              minLength: 1
                              type: string
                            maxItems: 512
                            type: array
                          deny:
                            description: Globs of prompts that are never offered, with or without the server's prefix.
                            items:
                              maxLength: 128
                              minLength: 1
                              type: string
                            maxItems: 512
                            type: array
                        type: object
                      resources:
                        description: "Which of its resources. Default: all, or none with tools.allow."
                        properties:
                          allow:
                            description: "Globs on the server's own URIs. Only these can be read. Default: all."
                            items:
                              maxLength: 1024
                              minLength: 1
                              type: string
                            maxItems: 512
                            type: array
                          deny:
                            description: Globs of URIs that can never be read, with or without the server's prefix.
                            items:
                              maxLength: 1024
                              minLength: 1
                              type: string
                            maxItems: 512
                            type: array
                        type: object
                      tools:
                        description: "Which of its tools. Default: all."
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
                        type: object
                    required:
                      - name
                    type: object
                  maxItems: 512
                  type: array
                skills:
                  description: Skills to place in the agent's skills folder.
                  items:
                    properties:
                      configMap:
                        description: Name of a ConfigMap in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name of the skill's folder. Each key, such as SKILL.md, is a file in it.
                        maxLength: 64
                        pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                        type: string
                      secret:
                        description: Name of a Secret in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                      - name
                    type: object
                    x-kubernetes-validations:
                      - message: set exactly one of configMap, secret
                        rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) == 1"
                  maxItems: 64
                  type: array
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                storage:
                  description: The volume that holds the home folder and /workspace. It outlasts the resource.
                  properties:
                    size:
                      description: "It can grow where its class allows, and never shrink. Default: 10Gi."
                      pattern: ^[1-9]\d*(\.\d+)?([KMGT]i|[kMGT])$
                      type: string
                    storageClassName:
                      description: "Fixed once the volume exists. Default: the cluster's."
                      maxLength: 253
                      minLength: 1
                      type: string
                  type: object
                suspend:
                  default: false
                  description: Run no pod and refuse its token, and delete nothing.
                  type: boolean
                tokenFrom:
                  description: "Bring a token. Default: the operator makes one, in the Secret ws-<name> under the key token, unless the workspace has oidc and no pod."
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
                toolSearch:
                  default: false
                  description: List three tools, one to search and two to call, in place of all.
                  type: boolean
              type: object
              x-kubernetes-validations:
                - fieldPath: .command
                  message: "command needs a pod: set agent or image"
                  rule: "!has(self.command) || has(self.agent) || has(self.image)"
                - fieldPath: .env
                  message: "env needs a pod: set agent or image"
                  rule: "!has(self.env) || has(self.agent) || has(self.image)"
                - fieldPath: .envFrom
                  message: "envFrom needs a pod: set agent or image"
                  rule: "!has(self.envFrom) || has(self.agent) || has(self.image)"
                - fieldPath: .resources
                  message: "resources needs a pod: set agent or image"
                  rule: "!has(self.resources) || has(self.agent) || has(self.image)"
                - fieldPath: .podTemplate
                  message: "podTemplate needs a pod: set agent or image"
                  rule: "!has(self.podTemplate) || has(self.agent) || has(self.image)"
                - fieldPath: .egress
                  message: "egress needs a pod: set agent or image"
                  rule: "!has(self.egress) || has(self.agent) || has(self.image)"
                - fieldPath: .storage
                  message: "storage needs a pod: set agent or image"
                  rule: "!has(self.storage) || has(self.agent) || has(self.image)"
                - fieldPath: .git
                  message: "git needs a pod: set agent or image"
                  rule: "!has(self.git) || has(self.agent) || has(self.image)"
                - fieldPath: .skills
                  message: "skills needs a pod: set agent or image"
                  rule: "!has(self.skills) || has(self.agent) || has(self.image)"
                - fieldPath: .files
                  message: "files needs a pod: set agent or image"
                  rule: "!has(self.files) || has(self.agent) || has(self.image)"
                - fieldPath: .ports
                  message: "ports needs a pod: set agent or image"
                  rule: "!has(self.ports) || has(self.agent) || has(self.image)"
            status:
              default:
                observedGeneration: -1
              description: What the operator sees.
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
                servers:
                  description: How many servers its grants match.
                  type: integer
                tokenSecret:
                  description: The Secret that holds its token, if it has one.
                  type: string
                url:
                  description: Where its clients connect.
                  type: string
              type: object
          required:
            - apiVersion
            - kind
            - metadata
          type: object
          x-kubernetes-validations:
            - message: metadata.name must be at most 40 characters, since the names of its children are made from it
              rule: size(self.metadata.name) <= 40
            - message: metadata.name must start with a letter and hold only a-z, 0-9 and "-"
              rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
      served: true
      storage: true
      subresources:
        status: {}
