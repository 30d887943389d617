// What the page says when the login has ended.
import { client } from '../../web/start.tsx';
import { BASE } from './api.ts';

/** The login is in another tab, since it would lead this one away from its place. */
export const LoginEnded = () => (
  <div className="failure" role="alert">
    <p>
      Your login has ended, and your drafts are kept.{' '}
      <a href={BASE} target="_blank">
        Log in again
      </a>{' '}
      in a new tab, and then come back to this one.
    </p>
    <button onClick={() => void client.invalidateQueries()}>Continue</button>
  </div>
);
