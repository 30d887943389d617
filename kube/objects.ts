// The shapes that all kinds share, as they are on the wire. The library's models differ: they hold Dates and `_from`.

export interface ResourceType {
  apiVersion: string;
  plural: string;
  /** Requests then name no namespace. */
  clusterWide?: boolean;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string | null;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  managedFields?: { manager: string; operation: string; subresource?: string; fieldsV1?: object }[];
}

export interface KubeObject {
  metadata: Metadata;
}

/** An object that can be sent to the API server. */
export interface Manifest extends KubeObject {
  apiVersion: string;
  kind: string;
}

/** The API server's answer to a request that failed. */
export class KubeError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
