// An audit line for each change and each export, refused ones too. It says who acted on which id, and holds no text.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { entryId, relationId, type Identity } from '../../core/schemas.ts';
import type { Log } from '../../core/service.ts';

const anyId = entryId.or(relationId);

const isAudited = ({ method, routeOptions: { url } }: FastifyRequest): boolean =>
  ['GET', 'HEAD'].includes(method) ? url === '/api/export' : url !== '/api/search';

export function auditChanges(app: FastifyInstance, log: Log): void {
  const answers = new WeakMap<FastifyRequest, { id?: string; shared?: boolean; added?: number }>();
  app.addHook('preSerialization', async (request, _reply, answer) => void answers.set(request, answer as object));
  // Unlike onResponse, this hook runs also when the caller has left.
  app.addHook('onSend', async (request, { statusCode: status }) => {
    if (!isAudited(request)) return;
    const { workspace, person: personId } = request.getDecorator<Identity | null>('caller') ?? {};
    const { id = (request.params as { id?: string }).id, shared, added } = answers.get(request) ?? {};
    const action = `${request.method} ${request.routeOptions.url}`;
    log.info(
      { audit: true, workspace, personId, action, id: anyId.safeParse(id).data, shared, added, status },
      'memory',
    );
  });
}
