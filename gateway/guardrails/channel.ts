// Opens a plaintext gRPC client, which connects at its first call and reconnects soon after its peer is back.
import { Client, credentials, type ChannelOptions } from '@grpc/grpc-js';

export function openChannel(address: string, options: ChannelOptions): Client {
  // Without the scheme, a host named `unix` would be read as a scheme.
  return new Client(`dns:///${address}`, credentials.createInsecure(), {
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_reconnect_backoff_ms': 1000,
    'grpc.dns_min_time_between_resolutions_ms': 1000,
    'grpc.service_config_disable_resolution': 1,
    'grpc.enable_http_proxy': 0,
    'grpc.enable_retries': 0,
    'grpc.enable_channelz': 0,
    'grpc-node.flow_control_window': 4 * 1024 * 1024,
    ...options,
  });
}
