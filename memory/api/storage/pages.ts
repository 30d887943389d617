// Paging. A cursor names the last item seen, so a write between two pages neither repeats nor skips an item.
import { z } from 'zod';
import { MAX } from '../../core/limits.ts';
import type { Page } from '../../core/schemas.ts';

export type Position = [time: string, id: string];

export const cursorAt = (position: Position): string => Buffer.from(position.join(' ')).toString('base64url');

const cursor = z
  .string()
  .max(2000)
  .transform((text) => /^(\d{4}-[\d:.T-]+Z) (.+)$/s.exec(Buffer.from(text, 'base64url').toString())?.slice(1))
  .pipe(z.tuple([z.string(), z.string()], 'must be the cursor of an earlier page'));

export const paging = z.strictObject({
  limit: z.coerce.number().int().min(1).max(MAX.page).default(25),
  cursor: cursor.optional(),
});

export type Paging = z.output<typeof paging>;

/** The stages that select one page and one more item, in the order of a time field and then `_id`. */
export function pageStages(field: string, direction: 1 | -1, { limit, cursor: after }: Paging): object[] {
  const [beyond, reached] = direction === 1 ? ['$gt', '$gte'] : ['$lt', '$lte'];
  const rest = after && {
    [field]: { [reached]: after[0] },
    $or: [{ [field]: { [beyond]: after[0] } }, { _id: { [beyond]: after[1] } }],
  };
  return [{ $match: rest ?? {} }, { $sort: { [field]: direction, _id: direction } }, { $limit: limit + 1 }];
}

export function pageFrom<T>(found: T[], { limit }: Paging, positionOf: (item: T) => Position): Page<T> {
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: found.slice(0, limit),
    cursor: last && cursorAt(positionOf(last)),
  };
}
