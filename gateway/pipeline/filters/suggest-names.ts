// Tells a caller who has misspelt a tool or a prompt the nearest name among those that they were granted.
import { nearName } from '../../../routes/near-name.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';
import type { Filter } from '../context.ts';
import { NotFound, type Subject } from '../subject.ts';

/** An agent may well take the advice, and a name that is further off is often another tool. */
const MAX_EDITS = 2;

function nearest(parts: GrantedCatalogue[], { kind, name }: Subject): string | undefined {
  const known = parts.flatMap((part) =>
    part
      .backends()
      .flatMap((backend) =>
        part.items(backend, kind).map((item) => [item.name, part.federated ? item.exposed : item.shown] as const),
      ),
  );
  // The server's prefix is often what was left out.
  return (
    known.find(([own]) => own === name)?.[1] ??
    nearName(
      name,
      known.map(([, shown]) => shown),
      MAX_EDITS,
    )
  );
}

export const suggestNames: Filter = ({ combined }, next) =>
  next().catch((error: unknown) => {
    const near =
      error instanceof NotFound && error.subject.kind !== 'resources' && nearest(combined.parts, error.subject);
    if (near) error.message += `; did you mean "${near}"?`;
    throw error;
  });
