// A delete button that asks for confirmation.
import { useRef } from 'react';
import { useWrite } from './queries.ts';
import { Failure } from '../../web/states.tsx';

interface DeleteProps {
  path: string;
  question: string;
  label?: string;
  done?: () => void;
}

export function DeleteButton({ path, question, label = 'Delete', done }: DeleteProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const deletion = useWrite(path, 'DELETE', done);
  return (
    <>
      <button onClick={() => dialog.current?.showModal()}>{label}</button>
      <dialog ref={dialog} aria-label={question}>
        <strong>{question}</strong>
        <p>This cannot be undone.</p>
        <Failure error={deletion.error} />
        <div className="actions">
          <button onClick={() => dialog.current?.close()}>Keep</button>
          <button className="danger" disabled={deletion.isPending} onClick={() => deletion.mutate(undefined)}>
            Delete for good
          </button>
        </div>
      </dialog>
    </>
  );
}
