// Opens the store, in a cluster or on this machine.
import { join } from 'node:path';
import type { KubeClient } from '../kube/client.ts';
import { ClusterHome } from '../store/cluster-home.ts';
import { Store } from '../store/store.ts';
import { devKey } from './dev/key.ts';
import { stateFolder } from './state-folder.ts';

type OnError = (error: Error) => void;

export const clusterStore = (client: KubeClient, onError: OnError): Store =>
  new Store(new ClusterHome(client), onError);

/** Every `cortex dev` of one user shares this store. */
export async function localStore(onError: OnError): Promise<Store> {
  const { FileHome } = await import('../store/file-home.ts');
  const store = new Store(new FileHome(join(stateFolder(), 'store.db'), await devKey()), onError);
  await store.loaded;
  return store;
}
