// A tool's result: its text and pictures, and all of it as JSON.
import { Badge, Text, indented } from './parts.tsx';

interface Block {
  type?: unknown;
  text?: unknown;
  data?: unknown;
  mimeType?: unknown;
}

/** A page with more text than this takes seconds to lay out. */
const SHOWN = 200_000;

const cut = (text: string): string =>
  text.length > SHOWN ? `${text.slice(0, SHOWN)}\n… and ${text.length - SHOWN} more characters` : text;

function Content({ block }: { block: Block | null }) {
  const { type, text, data, mimeType } = block ?? {};
  if (typeof text === 'string') return <Text label="Text of the result">{cut(text)}</Text>;
  const isPicture =
    type === 'image' && typeof data === 'string' && /^image\/(png|jpeg|gif|webp)$/.test(String(mimeType));
  return isPicture ? <img src={`data:${String(mimeType)};base64,${data}`} alt="A picture in the result" /> : null;
}

export function Result({ json }: { json: string }) {
  const { content, isError, resultType } = JSON.parse(json) as {
    content?: (Block | null)[];
    isError?: boolean;
    resultType?: string;
  };
  return (
    <div className="stack">
      <h3>
        Result <Badge>{isError ? 'tool error' : 'ok'}</Badge>
      </h3>
      {resultType === 'input_required' && <p>The tool asks a question, which only an agent can show.</p>}
      {[content ?? []].flat().map((block, at) => (
        <Content key={at} block={block} />
      ))}
      <details>
        <summary>As JSON</summary>
        <Text label="The result as JSON">{cut(indented(json))}</Text>
      </details>
    </div>
  );
}
