// The gRPC health service: the sidecar is serving once it has a route table.
// grpc-health-check cannot be bundled, because it reads its .proto from a path relative to its own folder.
import { status, type handleServerStreamingCall, type handleUnaryCall } from '@grpc/grpc-js';
import { EXT_MCP_SERVICE, type HealthRequest, type HealthResponse } from './contract.ts';
import type { Policies } from '../policies.ts';

export function healthService(policies: Policies): {
  Check: handleUnaryCall<HealthRequest, HealthResponse>;
  Watch: handleServerStreamingCall<HealthRequest, HealthResponse>;
} {
  const healthOf = ({ service }: HealthRequest): HealthResponse => {
    if (service && service !== EXT_MCP_SERVICE) return { status: 'SERVICE_UNKNOWN' };
    return { status: policies.loaded ? 'SERVING' : 'NOT_SERVING' };
  };
  return {
    Check({ request }, respond) {
      const health = healthOf(request);
      if (health.status === 'SERVICE_UNKNOWN') respond({ code: status.NOT_FOUND, details: 'unknown service' });
      else respond(null, health);
    },
    Watch(stream) {
      const first = healthOf(stream.request);
      stream.write(first);
      if (first.status !== 'NOT_SERVING') return;
      const stop = policies.onUpdate(() => {
        stop();
        stream.write(healthOf(stream.request));
      });
      stream.on('close', stop);
    },
  };
}
