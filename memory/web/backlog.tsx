// Says how much is not found by its meaning yet.
import { useQuery } from '@tanstack/react-query';
import type { Backlog as Waiting } from '../core/schemas.ts';
import { counted } from './names.ts';
import { reading } from './queries.ts';

const EVERY_MS = { working: 3000, idle: 15_000 };

export function Backlog() {
  const { data } = useQuery({
    ...reading<Waiting>('backlog'),
    refetchInterval: ({ state }) => (state.data?.chunks ? EVERY_MS.working : EVERY_MS.idle),
  });
  if (!data || (data.hasModel && data.chunks === 0)) return null;
  return (
    <p className="backlog">
      {!data.hasModel && 'No model is loaded, so search goes by words alone. '}
      {data.chunks > 0 && `Waiting to be indexed by meaning: ${counted(data.chunks, 'passage')}.`}
    </p>
  );
}
