// Brings replica set rs0 to a list of members. Every step can run twice, and none removes anything.
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient, type MongoClientOptions } from 'mongodb';

export const REPLICA_SET = 'rs0';

export interface ReplicaSet {
  /** Each as `host:port`, under the name by which the others and all clients reach it. */
  members: string[];
  /** The content of the key file, which lets this code log in with no user and from another host. */
  key?: string;
  user?: { name: string; password: string; database: string };
}

interface Hello {
  setName?: string;
  isWritablePrimary: boolean;
}

interface Config {
  version: number;
  members: { _id: number; host: string }[];
}

function clientOf(host: string, key: string | undefined): MongoClient {
  const login: MongoClientOptions = key ? { auth: { username: '__system', password: key }, authSource: 'local' } : {};
  return new MongoClient(`mongodb://${host}`, { directConnection: true, serverSelectionTimeoutMS: 1000, ...login });
}

async function addMembers(client: MongoClient, members: string[]): Promise<void> {
  const admin = client.db('admin');
  // MongoDB takes one new voter at a time.
  for (const host of members) {
    const { config } = (await admin.command({ replSetGetConfig: 1 })) as { config: Config };
    if (config.members.some((member) => member.host === host)) continue;
    const added = { _id: Math.max(...config.members.map(({ _id }) => _id)) + 1, host };
    const grown = { ...config, version: config.version + 1, members: [...config.members, added] };
    await admin.command({ replSetReconfig: grown, maxTimeMS: 20_000 });
  }
}

async function ensureUser(client: MongoClient, { name, password, database }: NonNullable<ReplicaSet['user']>) {
  const db = client.db(database);
  const { users } = (await db.command({ usersInfo: name })) as { users: unknown[] };
  const verb = users.length > 0 ? 'updateUser' : 'createUser';
  const writeConcern = { w: 'majority', wtimeout: 20_000 };
  await db.command({ [verb]: name, pwd: password, roles: ['readWrite'], writeConcern });
}

async function converge({ members, key, user }: ReplicaSet): Promise<void> {
  async function command(host: string, document: object): Promise<unknown> {
    await using client = clientOf(host, key);
    return await client.db('admin').command(document);
  }
  const answers = await Promise.allSettled(members.map((host) => command(host, { hello: 1 })));
  const states = answers.map((answer) => (answer.status === 'fulfilled' ? (answer.value as Hello) : undefined));
  const primary = members.find((_host, index) => states[index]?.isWritablePrimary);
  const silent = answers.findIndex((answer) => answer.status === 'rejected');

  if (primary) {
    await using client = clientOf(primary, key);
    if (user) await ensureUser(client, user);
    // Only members that answer are added, because an absent voter could cost the set its majority.
    const answering = members.filter((_host, index) => states[index]);
    await addMembers(client, answering);
    const { hosts } = (await client.db('admin').command({ hello: 1 })) as { hosts: string[] };
    const absent = members.filter((host) => !hosts.includes(host));
    if (absent.length > 0) throw new Error(`${absent.join(', ')} has not joined yet`);
    return;
  }
  // The set is not initiated while a member is silent, because that member may hold the data.
  if (silent >= 0) throw new Error(`${members[silent]}: ${String((answers[silent] as PromiseRejectedResult).reason)}`);
  if (states.every((state) => state?.setName === undefined)) {
    const config = { _id: REPLICA_SET, members: members.map((host, _id) => ({ _id, host })) };
    await command(members[0] ?? '', { replSetInitiate: config });
  }
  throw new Error('there is no primary yet');
}

/** Resolves when the set has a primary, all its members and the user. `waiting` gets each new reason to wait. */
export async function ensureReplicaSet(
  set: ReplicaSet,
  { patienceMs, waiting }: { patienceMs: number; waiting?: (reason: string) => void },
): Promise<void> {
  const deadline = Date.now() + patienceMs;
  for (let last = ''; ; await sleep(250)) {
    try {
      return await converge(set);
    } catch (error) {
      const { message } = error as Error;
      if (Date.now() > deadline)
        throw new Error(`replica set ${REPLICA_SET} is not ready: ${message}`, { cause: error });
      if (message !== last) waiting?.(message);
      last = message;
    }
  }
}
