// The kinds that the operator reads and writes.
import type * as k8s from '@kubernetes/client-node';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { API_VERSION } from '../../crds/resource.ts';
import type { KubeObject, Manifest, ResourceType } from '../../kube/objects.ts';
import type { Served } from '../../routes/compile.ts';

const CHILD_TYPES = {
  NetworkPolicy: { apiVersion: 'networking.k8s.io/v1', plural: 'networkpolicies' },
  Service: { apiVersion: 'v1', plural: 'services' },
  Deployment: { apiVersion: 'apps/v1', plural: 'deployments' },
  IngressRoute: { apiVersion: 'traefik.io/v1alpha1', plural: 'ingressroutes' },
  Middleware: { apiVersion: 'traefik.io/v1alpha1', plural: 'middlewares' },
  HTTPRoute: { apiVersion: 'gateway.networking.k8s.io/v1', plural: 'httproutes' },
  Ingress: { apiVersion: 'networking.k8s.io/v1', plural: 'ingresses' },
  PersistentVolumeClaim: { apiVersion: 'v1', plural: 'persistentvolumeclaims' },
  Secret: { apiVersion: 'v1', plural: 'secrets' },
  ConfigMap: { apiVersion: 'v1', plural: 'configmaps' },
} as const;
export type ChildKind = keyof typeof CHILD_TYPES;
export const CHILD_KINDS = Object.keys(CHILD_TYPES) as ChildKind[];

export const TYPES = {
  ...CHILD_TYPES,
  McpServer: { apiVersion: API_VERSION, plural: 'mcpservers' },
  AgentWorkspace: { apiVersion: API_VERSION, plural: 'agentworkspaces' },
  Pod: { apiVersion: 'v1', plural: 'pods' },
  ReplicaSet: { apiVersion: 'apps/v1', plural: 'replicasets' },
  EndpointSlice: { apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' },
  Event: { apiVersion: 'v1', plural: 'events' },
} as const satisfies Record<string, ResourceType>;

export interface Child extends Manifest {
  kind: ChildKind;
  spec?: object;
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export type Resource = Served | AgentWorkspace;

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations?: Record<string, string> };
  spec: k8s.V1PodSpec;
}

export interface Deployment extends KubeObject {
  spec: k8s.V1DeploymentSpec;
  status?: k8s.V1DeploymentStatus;
}

export interface ReplicaSet extends KubeObject {
  spec: { replicas: number; template: PodTemplate };
  status?: k8s.V1ReplicaSetStatus;
}

export interface Pod extends KubeObject {
  spec: k8s.V1PodSpec;
  status: k8s.V1PodStatus;
}

export interface EndpointSlice extends KubeObject {
  endpoints: k8s.V1Endpoint[] | null;
}

export interface Service extends KubeObject {
  spec: { clusterIP?: string; selector?: Record<string, string> };
}

export interface HttpRoute extends KubeObject {
  status?: { parents?: { parentRef: { name: string }; conditions?: k8s.V1Condition[] }[] };
}

export interface VolumeClaim extends KubeObject {
  spec: { storageClassName?: string; resources: { requests: { storage: string } } };
}

/** A Secret or a ConfigMap. */
export interface DataObject extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export const keyOf = ({ kind, metadata }: { kind: string; metadata: { name: string } }): string =>
  `${kind}/${metadata.name}`;
