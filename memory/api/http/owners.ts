// Tells the operator whether a workspace inherits the entries of an earlier workspace of its name. The operator asks,
// emits an event, and only then records the new owner, so that a failure in between loses no event.
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { showsCredential, unauthorized } from '../../core/access.ts';
import { time, workspaceName } from '../../core/schemas.ts';
import type { AuthOptions } from './callers.ts';
import { BOUNDED, type Database } from '../storage/database.ts';
import { heldWithin } from '../storage/records.ts';

const params = z.object({ name: workspaceName });
const owner = z.object({ uid: z.string().min(1).max(100) });

const claimant = owner.extend({
  createdBy: time.describe('The workspace was made no later than this.'),
  isNew: z.stringbool().describe('The operator saw it being made.'),
});

async function inheritedBy(db: Database, name: string, { uid, createdBy, isNew }: z.output<typeof claimant>) {
  const last = await db.owners.findOne({ _id: name });
  if (last?.uid === uid) return 0;
  // A workspace that is older than these records has had its entries all along.
  if (!last && !isNew && (await db.meta.countDocuments({ _id: 'owners', since: { $gte: createdBy } }))) return 0;
  return db.entries.countDocuments({ ...heldWithin({ workspace: name }), createdAt: { $lt: createdBy } }, BOUNDED);
}

export const ownerRoutes: FastifyPluginCallbackZod<AuthOptions & { db: Database }> = (app, options, done) => {
  const { db, credential } = options;
  app.addHook('onRequest', async ({ headers }) => {
    if (credential === undefined || !showsCredential(headers, credential)) throw unauthorized();
  });

  app.get('/owners/:name/inheritance', { schema: { hide: true, params, querystring: claimant } }, (request) =>
    db.whileUp(async () => ({ entries: await inheritedBy(db, request.params.name, request.query) })),
  );

  app.put('/owners/:name', { schema: { hide: true, params, body: owner } }, async ({ params: { name }, body }) => {
    await db.whileUp(() => db.owners.updateOne({ _id: name }, { $set: body }, { upsert: true }));
    return body;
  });
  done();
};
