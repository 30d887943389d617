// What the store must do in each home. `open` gives another process's view of the same home.
import { expect, test } from 'vitest';
import type { Kind, Store } from '../store.ts';

export function storeSuite(open: () => Promise<Store>, dump: () => Promise<string>) {
  const kind = <T>(name: string, rest: Partial<Kind<T>> = {}): Kind<T> => ({ name, limit: 1000, ...rest });

  test('a write shows at once to its writer, soon to others, and after a restart, and is nowhere in the clear', async () => {
    const notes = kind<{ token: string }>('note');
    using one = await open();
    using other = await open();
    const heard: unknown[] = [];
    using _watch = other.watch(notes, (...change) => heard.push(change));
    await one.put(notes, 'ada@example.com', { token: 'very-secret' });
    expect(one.get(notes, 'ada@example.com')).toEqual({ token: 'very-secret' });
    await expect.poll(() => other.entries(notes)).toEqual([['ada@example.com', { token: 'very-secret' }]]);
    using later = await open();
    expect(later.get(notes, 'ada@example.com')).toEqual({ token: 'very-secret' });
    expect(await dump()).toContain('note-');
    expect(await dump()).not.toMatch(/very-secret|ada@/);

    await one.take(notes, 'ada@example.com');
    expect(one.get(notes, 'ada@example.com')).toBeUndefined();
    await expect
      .poll(() => heard)
      .toEqual([
        ['ada@example.com', { token: 'very-secret' }, undefined],
        ['ada@example.com', undefined, { token: 'very-secret' }],
      ]);
  });

  test('updates that race lose nothing, and one taker wins', async () => {
    const counts = kind<number>('count');
    using one = await open();
    using other = await open();
    const both = <T>(work: (store: Store) => Promise<T>) => Promise.all([one, other, one, other, one, other].map(work));
    await both((store) => store.update(counts, 'n', (n = 0) => n + 1));
    expect(await other.read(counts, 'n')).toBe(6);
    expect((await both((store) => store.take(counts, 'n'))).filter(Boolean)).toEqual([6]);
    await expect.poll(() => [one.get(counts, 'n'), other.get(counts, 'n')]).toEqual([undefined, undefined]);
  });

  test('a record that is removed and written again stays, and one that another removes at once goes', async () => {
    const flags = kind<number>('flag');
    using one = await open();
    using other = await open();
    for (let round = 1; round <= 5; round++) {
      await one.take(flags, 'kept');
      await one.put(flags, 'kept', round);
      await one.put(flags, 'gone', round);
      await other.take(flags, 'gone');
    }
    await expect.poll(() => [one.entries(flags), other.entries(flags)]).toEqual([[['kept', 5]], [['kept', 5]]]);
  });

  test('an expired record is not found, and makes room in a full kind', async () => {
    const codes = kind<number>('code', { limit: 2, expiresAt: (time) => time });
    using store = await open();
    await store.put(codes, 'old', Date.now() - 1000);
    await store.put(codes, 'new', Date.now() + 600_000);
    expect([store.get(codes, 'old'), await store.read(codes, 'old')]).toEqual([undefined, undefined]);
    await store.put(codes, 'newer', Date.now() + 600_000);
    await expect(store.put(codes, 'more', Date.now() + 600_000)).rejects.toThrow('at most 2 records of kind code');
    expect((await dump()).match(/code-[\da-f]{40}/g)).toHaveLength(2);
  });
}
