// What a call costs with 2,000 people logged in, against one with a workspace's token and an empty store.
import { pino } from 'pino';
import { sealedRecordDefinition } from '../../crds/sealed-record.ts';
import { EVERYWHERE } from '../../gateway/auth/resources.ts';
import { ACCOUNTS, newLoginKey } from '../../gateway/oauth/accounts.ts';
import { Login } from '../../gateway/oauth/login.ts';
import { KubeClient } from '../../kube/client.ts';
import { personId } from '../../routes/person.ts';
import { ClusterHome } from '../../store/cluster-home.ts';
import { STORE_KEY } from '../../store/objects.ts';
import { Store } from '../../store/store.ts';
import { connect } from '../rig/client.ts';
import { apply } from '../rig/cluster.ts';
import { route, startGateway, workspace } from '../rig/cortex.ts';
import { startServer, until } from '../rig/processes.ts';
import { report, warmUpAll, type Pace, type Subject } from './measure.ts';
import { through } from './subjects.ts';
import { small } from './workloads.ts';

const PEOPLE = 2000;
/** No request goes to the provider while its people only call. */
const oidc = { issuer: 'https://login.example.com', audience: 'bench', client: { id: 'bench' } };

/** Stores what each person's login would have, and gives the values of their Authorization headers. */
async function logIn(namespace: string): Promise<string[]> {
  const metadata = { name: STORE_KEY.name, namespace };
  await apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { [STORE_KEY.key]: 'the key of the store' } });
  using store = new Store(new ClusterHome(new KubeClient({ namespace })), console.error);
  await until('the store', async () => store.state === 'ready');
  const login = new Login(pino({ enabled: false }), store);
  login.update({ key: '', access: { hosts: [], origins: [], oidc }, servers: [], workspaces: [] });
  const credentials: string[] = [];
  for (let at = 0; at < PEOPLE; at++) {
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

export async function peopleSuite({ rounds, roundMs }: Pace): Promise<void> {
  await apply(sealedRecordDefinition);
  const servers = [route('bench', { url: `${(await startServer()).origin}/mcp` })];
  const crowded = await startGateway({
    servers,
    oidc,
    workspaces: [workspace('bench', { oidc: { groups: ['staff'] } })],
  });
  const credentials = await logIn(crowded.namespace);
  const calling = async (name: string, some: string[]): Promise<Subject> => {
    const client = await connect(`${crowded.origin}/mcp`, 'modern', {}, some);
    return { name, processes: crowded.processes, prefix: 'bench_', client };
  };
  const subjects = [
    await through(await startGateway({ servers }), "A workspace's token, and nobody logged in", { dialect: 'modern' }),
    await calling('One of 2,000 people calls', credentials.slice(0, 1)),
    await calling('All 2,000 call in turn', credentials),
  ];
  await warmUpAll(subjects, small(32));
  // Rounds differ by about as much as the target allows, so this takes many short ones.
  await report(subjects, small(32), { rounds: rounds * 5, roundMs: roundMs / 3 });
}
