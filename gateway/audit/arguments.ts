// A tool call's arguments as the audit line shows them, where the settings ask for that.
import { MASK, redactText } from '../../guardrails-sidecar/redaction/redact.ts';

const SHOWN = 4096;
/** Redaction reads further than is shown, so that a secret which the cut would split is still known by its form. */
const READ = 4 * SHOWN;
const NAMES_A_SECRET =
  /passw(or)?d|passphrase|secret|token$|credential|authorization|cookie|(api|access|private)[-_]?key/i;

/** The work is bounded by what is shown, whatever the size of the arguments. */
export function redactedArguments(given: unknown = {}): string {
  let left = SHOWN;
  const text = JSON.stringify(given, (key, value: unknown) => {
    if (left < 0) return undefined;
    left -= key.length + 2;
    if (NAMES_A_SECRET.test(key)) return MASK;
    if (Array.isArray(value)) return value.slice(0, SHOWN) as unknown[];
    if (typeof value !== 'string') return value;
    left -= value.length;
    return redactText(value.slice(0, READ));
  });
  const shown = redactText(text.slice(0, READ));
  return left < 0 || shown.length > SHOWN ? `${shown.slice(0, SHOWN)}…` : shown;
}
