# Written by `make generate`. Edit the schema instead.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sealedrecords.cortex.dev
spec:
  group: cortex.dev
  scope: Namespaced
  names:
    kind: SealedRecord
    plural: sealedrecords
    singular: sealedrecord
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Expires
          type: string
          jsonPath: .expiresAt
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A login, a token or a revocation that Cortex's gateway keeps. Only Cortex writes these.
          required:
            - sealed
          properties:
            sealed:
              type: string
              maxLength: 524288
              description: Sealed with the Secret cortex-store-key.
            expiresAt:
              type: string
              format: date-time
              description: When the gateway removes the record.
