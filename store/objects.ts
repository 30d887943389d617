// The Kubernetes objects that hold the store. They have no owner, so an uninstall leaves them.

export const RECORD_KIND = {
  apiVersion: 'cortex.dev/v1alpha1',
  kind: 'SealedRecord',
  plural: 'sealedrecords',
} as const;

/** The operator makes this Secret once, and never changes it. */
export const STORE_KEY = { name: 'cortex-store-key', key: 'key' } as const;
