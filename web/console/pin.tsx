// How a server differs from what its pin approved, field by field.
import type { BrokenPin, Difference } from '../../gateway/console/shapes.ts';
import { Text, visible } from './parts.tsx';

const shown = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '(none)');

function Change({ difference: { kind, name, approved, present } }: { difference: Difference }) {
  const fields = Object.keys({ ...approved, ...present }).filter(
    (field) => shown(approved?.[field]) !== shown(present?.[field]),
  );
  return (
    <li className="stack">
      <strong>
        {approved && present ? 'Changed' : present ? 'New' : 'Gone'} in {kind}: {visible(name)}
      </strong>
      {approved && present ? (
        fields.map((field) => (
          <div className="sides" key={field}>
            <div>
              <span className="muted">Approved {visible(field)}</span>
              <Text label={`Approved ${field}`}>{shown(approved[field])}</Text>
            </div>
            <div className="present">
              <span className="muted">Present {visible(field)}</span>
              <Text label={`Present ${field}`}>{shown(present[field])}</Text>
            </div>
          </div>
        ))
      ) : (
        <Text label={name}>{shown(present ?? approved)}</Text>
      )}
    </li>
  );
}

export const PinDifference = ({ pin: { digest, differences, unknown } }: { pin: BrokenPin }) => (
  <>
    <h3>What differs from the pin</h3>
    {unknown.length > 0 && (
      <p className="muted">Cortex has not seen the approved {unknown.join(' or ')}, so all of them are shown as new.</p>
    )}
    <ul className="stack">
      {differences.map((one) => (
        <Change key={`${one.kind} ${one.name}`} difference={one} />
      ))}
    </ul>
    <p>
      To approve this, set <code>spec.tools.pin</code> in your files to:
    </p>
    <Text label="Digest">{digest}</Text>
  </>
);
