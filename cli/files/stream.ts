// Prints objects as YAML 1.1, the version that kubectl reads, so that a string such as "on" is quoted.
import { stringify } from 'yaml';

export const yamlStream = (objects: object[]): string =>
  objects
    .map((object) => stringify(object, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false }))
    .join('---\n');
