import { access, mkdir, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { imageTag } from '../environment.ts';
import { eventually } from '../eventually.ts';
import { importSelectedImages } from '../images/layout.ts';
import { Daemon } from './daemon.ts';
import { CNI_PLUGINS } from './install.ts';
import { ENFORCER_PORT, EVERYWHERE, POD_RANGE } from './network.ts';

export const RUNTIME_SOCKET = '/run/containerd/containerd.sock';

// With a routed link for each pod and no bridge, every packet between pods passes the forward hook.
const podNetwork = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [
    { type: 'ptp', ipam: { type: 'host-local', subnet: POD_RANGE, routes: [{ dst: EVERYWHERE }] } },
    { type: 'policy-gate', enforcerPort: ENFORCER_PORT },
  ],
};

const config = () => `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${imageTag('pause')}"
disable_apparmor = true
# Lowering the score takes CAP_SYS_RESOURCE, which root in a sandbox may lack.
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/run/pod-network"
conf_dir = "/run/pod-network"
`;

/** Starts containerd, with the run's images in it. */
export async function startRuntime(state: string, logs: string): Promise<void> {
  await mkdir('/run/pod-network');
  const plugins = ['loopback', 'ptp', 'host-local'].map((name) => join(CNI_PLUGINS, name));
  for (const plugin of [...plugins, join(import.meta.dirname, '../policy/policy-gate')]) {
    await symlink(plugin, join('/run/pod-network', basename(plugin)));
  }
  await writeFile('/run/pod-network/pods.conflist', JSON.stringify(podNetwork));
  await writeFile('/run/containerd.toml', config());
  new Daemon('containerd', { config: '/run/containerd.toml' }, logs);
  await eventually('containerd', () => access(RUNTIME_SOCKET));
  await importSelectedImages(state);
}
