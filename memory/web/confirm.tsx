// A button that asks before it destroys something.
import { useImperativeHandle, useRef, type ReactNode, type Ref } from 'react';
import { Failure } from '../../web/states.tsx';

interface ConfirmProps {
  label: string;
  question: string;
  answer: string;
  children: ReactNode;
  act: () => void;
  /** What the answer says while it is carried out. The dialog then stays open, since nothing can call it off. */
  progress?: string;
  error?: Error | null;
  ref?: Ref<{ close: () => void }>;
}

export function Confirm({ label, question, answer, children, act, progress, error = null, ref }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useImperativeHandle(ref, () => ({ close: () => dialog.current?.close() }));
  const isBusy = progress !== undefined;
  return (
    <>
      <button type="button" disabled={isBusy} onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog
        ref={dialog}
        aria-label={question}
        closedby={isBusy ? 'none' : 'closerequest'}
        onCancel={(event) => isBusy && event.preventDefault()}
      >
        <strong>{question}</strong>
        <p>{children}</p>
        <Failure error={error} />
        <div className="actions">
          <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
            Keep
          </button>
          <button type="button" className="danger" aria-disabled={isBusy} onClick={() => isBusy || act()}>
            {progress ?? answer}
          </button>
        </div>
      </dialog>
    </>
  );
}
