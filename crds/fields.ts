// The field schemas that several parts of the two kinds share.
import { z } from 'zod';

/** The limit of 500h keeps a duration under the 24.8 days that a timer can hold. */
export const duration = z
  .string()
  .regex(
    /^([1-9][0-9]{0,5}m?s|[1-9][0-9]{0,3}m([0-9]{1,2}s)?|([1-9][0-9]?|[1-4][0-9]{2})h([0-9]{1,2}m)?([0-9]{1,2}s)?)$/,
    'must be a duration such as 30s, 5m or 1h30m, under 500h',
  );

export const hostName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/, 'must be a host name in lower case');

export const port = z.int().min(1).max(65535);

export const objectName = z.string().min(1).max(253);

export const secretKeyRef = z
  .strictObject({
    name: objectName.describe('Name of a Secret in the same namespace.'),
    key: objectName.describe('Key in that Secret.'),
  })
  .describe('One key of a Secret.');

export const glob = z.string().min(1).max(128);

const nameGlobs = z.array(glob).max(512).optional();
const uriGlobs = z.array(z.string().min(1).max(1024)).max(512).optional();

export const toolFilter = {
  allow: nameGlobs.describe("Globs (* and ?) on the server's own tool names. Only these are offered. Default: all."),
  deny: nameGlobs.describe(
    "Globs of tools that are never offered, with or without the server's prefix. Deny wins over allow.",
  ),
};

export const promptFilter = {
  allow: nameGlobs.describe("Globs on the server's own prompt names. Only these are offered. Default: all."),
  deny: nameGlobs.describe("Globs of prompts that are never offered, with or without the server's prefix."),
};

export const resourceFilter = {
  allow: uriGlobs.describe("Globs on the server's own URIs. Only these can be read. Default: all."),
  deny: uriGlobs.describe("Globs of URIs that can never be read, with or without the server's prefix."),
};

export interface GlobFilter {
  allow?: string[];
  deny?: string[];
}
