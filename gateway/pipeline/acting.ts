// Chooses the workspace that a call acts as: the first, by name, that grants what the call names.
import type { Call } from '../../mcp/protocol/call.ts';
import { isTaskRequest, methodOf } from '../../mcp/protocol/methods.ts';
import type { CombinedCatalogue } from '../catalogue/combined.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';
import type { Links } from '../catalogue/links.ts';
import { splitUri } from '../catalogue/names.ts';
import { appToolsNamed, serversOfUri } from '../catalogue/unprefixed.ts';
import { claimedToolOf } from './filters/tasks.ts';
import { backendOf, isGranted, subjectOf, type Subject } from './subject.ts';

function grants(part: GrantedCatalogue, subject: Subject, links: Links): boolean {
  const [{ kind, name }, backend] = [subject, backendOf(part, subject)];
  if (kind !== 'resources') return backend ? !!part.find(backend, kind, name) : appToolsNamed(part, name).length > 0;
  if (!backend) return serversOfUri(part, name, links.heldFor(part.caller, name)).length > 0;
  return isGranted(part, backend, { ...subject, name: part.federated ? splitUri(name).uri : name });
}

/** For a name that the server's catalogue does not have yet. */
function wouldGrant(part: GrantedCatalogue, subject: Subject): boolean {
  const backend = backendOf(part, subject);
  return (
    !!backend &&
    !!part.filtersOf(backend)?.[subject.kind](subject.name.slice(part.federated ? backend.name.length + 1 : 0))
  );
}

/** This only chooses. The filters then check the call as they check any other. */
export function actingWorkspace(
  { parts, first }: CombinedCatalogue,
  call: Pick<Call, 'method' | 'params'>,
  links: Links,
): GrantedCatalogue {
  if (parts.length === 1) return first;
  if (!methodOf(call.method).subject) return parts.find(({ unrestricted }) => unrestricted) ?? first;
  try {
    const subject = subjectOf(
      call.method,
      call.params,
      isTaskRequest(call) ? claimedToolOf(call.params.taskId) : undefined,
    );
    return (
      parts.find((part) => grants(part, subject, links)) ?? parts.find((part) => wouldGrant(part, subject)) ?? first
    );
  } catch {
    return first;
  }
}
