// Finds the backend that a call is for, and the backend's own name for its subject. Both have to be granted.
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { NOT_UNDERSTOOD, isUnderstood } from '../../../routes/version.ts';
import { catalogueFor, naming } from '../../backends/backend.ts';
import { splitUri } from '../../catalogue/names.ts';
import { hasResources } from '../../catalogue/unprefixed.ts';
import type { CallContext, Filter } from '../context.ts';
import { backendOf, isGranted, NotFound, subjectOf } from '../subject.ts';

export const route: Filter = (context, next) => {
  const { granted, call, record } = context;
  const subject = subjectOf(call.method, call.params, context.toolOfTask);
  const backend = backendOf(granted, subject);
  if (!backend) throw new NotFound(subject);
  record.resolved({ server: backend.name });
  if (!isUnderstood(backend.route ?? {})) throw new RpcError(CODE.unavailable, NOT_UNDERSTOOD);
  context.backend = backend;
  context.subject = subject;
  return next();
};

function ownName({ granted, backend, subject }: CallContext): string | undefined {
  if (subject.kind !== 'resources') return granted.find(backend, subject.kind, subject.name)?.name;
  if (!hasResources(granted, backend)) return undefined;
  const name = granted.federated ? splitUri(subject.name).uri : subject.name;
  return isGranted(granted, backend, { ...subject, name }) ? name : undefined;
}

/** A name may be missing because the server announced it only a moment ago, or because it has not been read yet. */
async function ownNameOnceRead(context: CallContext): Promise<string | undefined> {
  const { backend, call } = context;
  if (backend.starting) await call.cancellation.race(backend.starting);
  await call.cancellation.race(Promise.resolve(backend.settled?.(call.owner ?? '')));
  const name = ownName(context);
  if (name !== undefined) return name;
  const { description } = catalogueFor(backend, context.granted.caller);
  // Some servers have tools that they do not list. Where nothing is restricted, the server judges the name.
  if (description && context.granted.unrestricted) return undefined;
  if (description) throw new NotFound(context.subject);
  throw naming(backend, backend.failure ?? new RpcError(CODE.unavailable, 'it has not answered yet'));
}

export const resolve: Filter = async (context, next) => {
  const { backend, subject, call, record } = context;
  const name = ownName(context) ?? (await ownNameOnceRead(context));
  record.resolved({ server: backend.name, name });
  subject.name = name ?? subject.name;
  call.params = subject.renamed(subject.name);
  return next();
};
