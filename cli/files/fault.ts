// A fault in a user's file, and the advice that is printed with it.

export interface Fault {
  file: string;
  line?: number;
  /** Such as "McpServer github". */
  resource?: string;
  /** Such as "spec.env[0].name". */
  field?: string;
  message: string;
  suggestion?: string;
}

export type Path = PropertyKey[];

export function fieldName(path: Path): string | undefined {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1) || undefined;
}

export function formatFault({ file, line, resource, field, message, suggestion }: Fault): string {
  const place = line === undefined ? file : `${file}:${line}`;
  return [place, resource, field, suggestion ? `${message}; ${suggestion}` : message].filter(Boolean).join(': ');
}

export const QUOTE_RULE = 'put the whole rule in quotes';

/** Gives advice where the parser's message misleads: for text copied from a page, and for a rule with no quotes. */
export function adviceOnLine(text: string, line: number): string | undefined {
  const content = text.split('\n')[line - 1] ?? '';
  if (content.startsWith('```')) return 'remove the Markdown fence';
  if (content.includes('\u00A0')) return 'this line has a no-break space in place of a space';
  return /^[\s-]*when: +(?!(["']).*\1\s*$)[^\s>|]/.test(content) ? QUOTE_RULE : undefined;
}

/** A fault inside an object, before it is given its file and line. */
export interface Finding {
  path: Path;
  message: string;
  suggestion?: string;
}
