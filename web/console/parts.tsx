// The small parts that several views show. Text from servers and agents only ever becomes text.
import type { ReactNode } from 'react';

const TONES: Record<string, string> = {
  ready: 'good',
  ok: 'good',
  connected: 'good',
  asleep: 'idle',
  starting: 'idle',
  running: 'idle',
  'not connected': 'idle',
  'left out': 'wary',
  'needs login': 'wary',
  cancelled: 'wary',
};

export const Badge = ({ children }: { children: string }) => (
  <span className={`badge ${TONES[children] ?? 'bad'}`}>{children}</span>
);

/** Letters with no shape could hide words from the person who reviews a tool, so they are spelt out. */
export const visible = (text: string): string =>
  text.replace(
    /(?![\n\t\r]|\uFE0F|\u200D)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
    (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`,
  );

/** It takes the focus, so that the keyboard can scroll it. */
export const Text = ({ label, children }: { label: string; children: string }) => (
  <pre role="group" aria-label={label} tabIndex={0}>
    {visible(children)}
  </pre>
);

/** Indents JSON, and keeps the digits of its numbers. Text that was cut short stays as it is. */
export function indented(json: string): string {
  const raw = JSON as JSON & { rawJSON?: (text: string) => unknown };
  const exact = (_: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === 'number' && context?.source ? (raw.rawJSON?.(context.source) ?? value) : value;
  try {
    return JSON.stringify(JSON.parse(json, exact), null, 2);
  } catch {
    return json;
  }
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 2 });

/** Tokenizers differ, and take about four bytes of such JSON for a token. */
export const tokensIn = (bytes: number): string => `about ${compact.format(bytes / 4)} tokens`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

interface PanesProps {
  list: ReactNode;
  detail: ReactNode;
  /** The link that closes the detail, while one is open. A phone has room for only one pane. */
  back?: string;
}

export const Panes = ({ list, detail, back }: PanesProps) => (
  <main className={back === undefined ? 'closed' : 'open'}>
    <section className="list" aria-label="List">
      {list}
    </section>
    <section className="detail" aria-label="Detail">
      {back !== undefined && (
        <a className="back" href={back}>
          Back to the list
        </a>
      )}
      {detail}
    </section>
  </main>
);
