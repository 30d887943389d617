// Writes the names and values of a query or a form, where no argument may set a name that is another's.
import { spellingOf } from '../../../json/spelling.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { bounded, escaped, pairsOf, type Styled } from './styles.ts';

/** Servers also read `tenant[]` and `tenant.id` as values of `tenant`. */
const readingsOf = (name: string): string[] => [name, name.replace(/(?<=.)[[.].*/s, '')].map(spellingOf);

/** Gives the test that throws for a name that a server may read as one of these, or as another method. */
export function guardNames(names: string[]): (name: string) => void {
  const taken = new Set(names.map(spellingOf));
  return (name) => {
    if (/^_method$/i.test(name) || readingsOf(name).some((reading) => taken.has(reading)))
      throw new Error(`The arguments must not set ${quoted(name)}.`);
  };
}

/** An exploded object's keys become names of their own, which must not be in `others`. */
export function writePairs(given: [Styled, value: unknown][], others: string[]): string[] {
  const guard = guardNames(others);
  const pairs = given.flatMap(([styled, value]) =>
    pairsOf(styled, value).map(([name, text]) => [name, text, styled] as const),
  );
  return bounded(pairs).map(([name, text, styled]) => {
    if (styled.style !== 'deepObject' && name !== styled.name) guard(name);
    return `${escaped(name)}=${text}`;
  });
}
