import { writeFile } from 'node:fs/promises';
import { Daemon } from './daemon.ts';
import { DNS_ADDRESS, NODE_ADDRESS, POD_RANGE, PUBLIC_NAMES } from './network.ts';
import { RUNTIME_SOCKET } from './runtime.ts';

const kubeletConfig = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: `unix://${RUNTIME_SOCKET}`,
  cgroupDriver: 'cgroupfs',
  failSwapOn: false,
  clusterDomain: 'cluster.local',
  clusterDNS: [DNS_ADDRESS],
  resolvConf: '',
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  // Mounted ConfigMaps and Secrets follow an edit in seconds, not in a minute.
  syncFrequency: '10s',
  // A full disk must not cost the images, which cannot be pulled again, or evict pods.
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '100Mi' },
  // Lowering the score takes CAP_SYS_RESOURCE, which root in a sandbox may lack.
  oomScoreAdj: 0,
};

const proxyFlags = {
  'proxy-mode': 'iptables',
  'cluster-cidr': POD_RANGE,
  'bind-address': NODE_ADDRESS,
  'oom-score-adj': 0,
  // Zero leaves the machine's connection tracking as it is.
  'conntrack-max-per-core': 0,
  'conntrack-tcp-timeout-established': 0,
  'conntrack-tcp-timeout-close-wait': 0,
};

const corefile = (kubeconfig: string) => `. {
  bind ${DNS_ADDRESS}
  hosts ${PUBLIC_NAMES} {
    reload 1s
    fallthrough
  }
  kubernetes cluster.local {
    kubeconfig ${kubeconfig} e2e
  }
}`;

export async function startNode(kubeconfig: string, logs: string): Promise<void> {
  await writeFile('/run/kubelet.json', JSON.stringify(kubeletConfig));
  await writeFile(PUBLIC_NAMES, '');
  await writeFile('/run/Corefile', corefile(kubeconfig));
  new Daemon('kubelet', { kubeconfig, config: '/run/kubelet.json', 'node-ip': NODE_ADDRESS }, logs);
  new Daemon('kube-scheduler', { kubeconfig, 'leader-elect': false, 'secure-port': 0 }, logs);
  new Daemon('kube-proxy', { kubeconfig, ...proxyFlags }, logs);
  new Daemon('coredns', { conf: '/run/Corefile' }, logs);
}
