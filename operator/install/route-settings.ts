// The settings that publish the gateway on a cluster with no Traefik.
import { z } from 'zod';
import { hostName } from '../../crds/fields.ts';
import { networkPeer } from '../../crds/pod.ts';

// An empty list is refused, because a NetworkPolicy would read it as everyone.
const from = z
  .array(networkPeer)
  .min(1)
  .optional()
  .describe(
    "NetworkPolicy peers of the proxy, which may reach the gateway's MCP port. Default: any source, since the proxy may be a pod, a node or a cloud's load balancer.",
  );

export const httpRouteSetting = z
  .strictObject({
    parentRefs: z
      .array(
        z.strictObject({
          name: hostName.describe("The Gateway's name."),
          namespace: hostName.optional().describe("Its namespace. Default: the install's."),
          sectionName: hostName.optional().describe('One of its listeners. Default: all that admit the route.'),
        }),
      )
      .min(1)
      .describe('The Gateways that serve the route.'),
    liftTimeout: z
      .boolean()
      .default(true)
      .describe("Whether the route switches off the proxy's request timeout. GKE refuses a route that does."),
    from,
  })
  .optional()
  .describe('Publishes the gateway with an HTTPRoute of the Gateway API, in place of IngressRoutes.');

export const ingressSetting = z
  .strictObject({
    className: hostName.optional().describe("The IngressClass. Default: the cluster's default one."),
    annotations: z
      .record(z.string(), z.string())
      .optional()
      .describe("Annotations for the controller. They are added to those that raise nginx's limit on a body."),
    from,
  })
  .optional()
  .describe('Publishes the gateway with an Ingress, in place of IngressRoutes.');
