// The schema of `spec.oauth`: how Cortex logs in to a server.
import { z } from 'zod';
import { secretKeyRef } from './fields.ts';
import { withRules } from './rules.ts';

const fromSecret = z.strictObject({ secretKeyRef }).optional();
const HAS_CREDENTIAL = '(has(self.clientSecretFrom) || has(self.privateKeyFrom))';

export const oauth = withRules(
  z.strictObject({
    grant: z
      .enum(['authorizationCode', 'clientCredentials'])
      .default('authorizationCode')
      .describe('authorizationCode: each caller logs in. clientCredentials: Cortex logs in as itself, for all.'),
    scopes: z
      .array(
        z
          .string()
          .max(256)
          .regex(/^[!#-[\]-~]+$/, 'must be one scope, with no spaces or quotes'),
      )
      .max(64)
      .optional()
      .describe('The only scopes to ask for. Default: those that the server names, and more when it demands them.'),
    issuer: z
      .string()
      .max(2048)
      .regex(/^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/, 'must be an https URL with no query')
      .optional()
      .describe('The authorization server. Default: the one that the server names. A server in a pod needs it.'),
    clientId: z
      .string()
      .min(1)
      .max(2048)
      .optional()
      .describe('An application that you have registered there. Default: Cortex registers itself.'),
    clientSecretFrom: fromSecret.describe("Where to read that application's secret."),
    privateKeyFrom: fromSecret.describe('Where to read its RSA or EC key in PEM, for private_key_jwt.'),
    dynamicRegistration: z
      .boolean()
      .optional()
      .describe('Register even where a client metadata document would do, because the issuer cannot reach Cortex.'),
  }),
  [
    { rule: `!${HAS_CREDENTIAL} || has(self.clientId)`, message: 'a secret or a key needs clientId too' },
    {
      rule: '!(has(self.clientSecretFrom) && has(self.privateKeyFrom))',
      message: 'clientSecretFrom and privateKeyFrom exclude each other',
    },
    {
      rule: '!(has(self.clientId) && has(self.dynamicRegistration))',
      message: 'clientId and dynamicRegistration exclude each other',
    },
    {
      rule: `self.grant != 'clientCredentials' || ${HAS_CREDENTIAL}`,
      message: 'clientCredentials needs clientId, and clientSecretFrom or privateKeyFrom',
      fieldPath: '.grant',
    },
  ],
);

export type OAuthSpec = z.output<typeof oauth>;
