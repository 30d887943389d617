// The internal kind that holds the store's records. People never write one, so it has no status and no reference page.
import { GROUP, VERSION } from './resource.ts';

export const sealedRecordDefinition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `sealedrecords.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind: 'SealedRecord', plural: 'sealedrecords', singular: 'sealedrecord' },
    versions: [
      {
        name: VERSION,
        served: true,
        storage: true,
        additionalPrinterColumns: [
          { name: 'Expires', type: 'string', jsonPath: '.expiresAt' },
          { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
        ],
        schema: {
          openAPIV3Schema: {
            type: 'object',
            description: "A login, a token or a revocation that Cortex's gateway keeps. Only Cortex writes these.",
            required: ['sealed'],
            properties: {
              sealed: { type: 'string', maxLength: 524_288, description: 'Sealed with the Secret cortex-store-key.' },
              expiresAt: { type: 'string', format: 'date-time', description: 'When the gateway removes the record.' },
            },
          },
        },
      },
    ],
  },
};
