// The few pages that Cortex shows a browser. They have no script, and no other page can frame them.
import { hash } from 'node:crypto';
import type { FastifyReply } from 'fastify';

/** Markup that `html` made, and that is therefore not escaped again. */
class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}
export type { Html };

const markupOf = (part: string | Html): string =>
  part instanceof Html ? part.markup : part.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** A template whose values stay text, between tags and in quoted attributes. */
export const html = (strings: TemplateStringsArray, ...parts: (string | Html)[]): Html =>
  new Html(String.raw({ raw: strings }, ...parts.map(markupOf)));

const STYLE = `:root{color-scheme:light dark}
body{font:1rem/1.5 system-ui,sans-serif;max-width:34rem;margin:12vh auto;padding:0 1rem;overflow-wrap:anywhere}
h1{font-size:1.4rem}button{font:inherit;padding:.4rem 1.2rem;margin:0 .5rem .5rem 0}`;

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; base-uri 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  // With `no-referrer`, a browser would send this page's forms with `Origin: null`, which the gateway refuses.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

export interface Page {
  status?: number;
  title: string;
  /** Text becomes one paragraph. */
  body: string | Html;
}

export function sendPage(reply: FastifyReply, { status = 200, title, body }: Page): FastifyReply {
  const page = [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    `<title>${markupOf(title)} · Cortex</title><style>${STYLE}</style>`,
    `<main><h1>${markupOf(title)}</h1>${typeof body === 'string' ? `<p>${markupOf(body)}</p>` : body.markup}</main>`,
  ];
  return reply.code(status).headers(HEADERS).send(page.join('\n'));
}

export const redirect = (reply: FastifyReply, to: URL | string): FastifyReply =>
  reply.headers({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' }).redirect(String(to), 303);
