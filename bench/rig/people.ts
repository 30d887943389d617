// People who are logged in, with no browser and no provider.
import { pino } from 'pino';
import { EVERYWHERE } from '../../gateway/auth/resources.ts';
import { ACCOUNTS, newLoginKey } from '../../gateway/oauth/accounts.ts';
import { Login } from '../../gateway/oauth/login.ts';
import { KubeClient } from '../../kube/client.ts';
import { personId } from '../../routes/person.ts';
import { ClusterHome } from '../../store/cluster-home.ts';
import { STORE_KEY } from '../../store/objects.ts';
import { Store } from '../../store/store.ts';
import { apply } from './cluster.ts';
import { until } from './processes.ts';

/** No request goes to the provider while its people only call. */
export const oidc = { issuer: 'https://login.example.com', audience: 'bench', client: { id: 'bench' } };

/** Stores what each person's login would have, and gives the values of their Authorization headers. */
export async function logIn(namespace: string, count: number): Promise<string[]> {
  const metadata = { name: STORE_KEY.name, namespace };
  await apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { [STORE_KEY.key]: 'the key of the store' } });
  using store = new Store(new ClusterHome(new KubeClient({ namespace })), console.error);
  await until('the store', async () => store.state === 'ready');
  const login = new Login(pino({ enabled: false }), store);
  login.update({ key: '', access: { hosts: [], origins: [], oidc }, servers: [], workspaces: [] });
  const credentials: string[] = [];
  for (let at = 0; at < count; at++) {
    const subject = `person-${at}`;
    const person = { id: personId(oidc.issuer, subject), subject, email: `${subject}@example.com`, groups: ['staff'] };
    const [key, now] = [newLoginKey(person), Date.now()];
    const logins = { [key.login]: { createdAt: now, expiresAt: now + 3_600_000, client: 'bench' } };
    await store.put(ACCOUNTS, person.id, { person, checkedAt: now, logins });
    const [token] = await login.accessTokens.issue(key, EVERYWHERE, { person, checkedAt: now, logins });
    credentials.push(`Bearer ${token}`);
  }
  return credentials;
}
