// The button that deletes an entry or a relation.
import { useRef } from 'react';
import { api, hasStatus } from './api.ts';
import { Confirm } from './confirm.tsx';
import { useWrite } from './queries.ts';

interface DeleteProps {
  path: string;
  label: string;
  question: string;
  children: string;
  done: () => void;
}

async function remove(path: string): Promise<void> {
  await api(path, { method: 'DELETE' }).catch((error: unknown) => {
    // Someone else has deleted it, which is what was wanted.
    if (!hasStatus(error, 404)) throw error;
  });
}

export function DeleteButton({ path, done, ...words }: DeleteProps) {
  const dialog = useRef<{ close: () => void }>(null);
  function deleted(): void {
    // Nothing behind an open dialog can take the focus.
    dialog.current?.close();
    done();
  }
  const { mutate, isPending, error } = useWrite(`delete ${path}`, () => remove(path), deleted);
  const progress = isPending ? 'Deleting…' : undefined;
  return <Confirm {...words} ref={dialog} answer="Delete for good" act={mutate} progress={progress} error={error} />;
}
