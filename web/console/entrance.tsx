// What someone sees who has no credential yet, or one that was refused.
import { CONSOLE_PATH } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Failure } from '../states.tsx';
import { keepCredential, type NotAdmitted } from './api.ts';

function enterWith(token: string | undefined): void {
  keepCredential(token);
  location.reload();
}

function takeToken(form: FormData): void {
  const token = form.get('token');
  if (typeof token === 'string') enterWith(token.trim());
}

export function Entrance({ refusal }: { refusal: NotAdmitted }) {
  const { ways } = refusal;
  if (!ways) return <Failure error={refusal} retry={() => enterWith(undefined)} />;
  if (ways.includes('link')) {
    return (
      <section className="stack">
        <Heading>This console opens by its link</Heading>
        <p>
          <code>cortex dev</code> prints the link when it starts, and <code>cortex status</code> prints it again. It is
          new at each start.
        </p>
      </section>
    );
  }
  return (
    <section className="stack">
      <Heading>Who are you?</Heading>
      {ways.includes('login') && (
        <p>
          <a href={`${CONSOLE_PATH}login`} onClick={() => keepCredential(undefined)}>
            Log in
          </a>
          , or give a workspace's token.
        </p>
      )}
      <form className="stack" action={takeToken}>
        <label className="field">
          <span>Workspace token</span>
          <input name="token" type="password" autoComplete="off" required pattern="\s*[!-~]+\s*" />
        </label>
        <div className="actions">
          <button className="primary">Open</button>
        </div>
      </form>
    </section>
  );
}
