# Written by `make generate`, from the kustomize manifests and scripts/chart.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: sealedrecords.cortex.dev
spec:
  group: cortex.dev
  names:
    kind: SealedRecord
    plural: sealedrecords
    singular: sealedrecord
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .expiresAt
          name: Expires
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: A login, a token or a revocation that Cortex's gateway keeps. Only Cortex writes these.
          properties:
            expiresAt:
              description: When the gateway removes the record.
              format: date-time
              type: string
            sealed:
              description: Sealed with the Secret cortex-store-key.
              maxLength: 524288
              type: string
          required:
            - sealed
          type: object
      served: true
      storage: true
