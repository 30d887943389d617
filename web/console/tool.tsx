// One tool, with a form to call it as oneself.
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import type { Session, Tool } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Failure } from '../states.tsx';
import { textAt } from './api.ts';
import { argumentsOf, checkedJson, fieldsOf, type Field } from './fields.ts';
import { tokensIn, visible } from './parts.tsx';
import { linkTo } from './place.ts';
import { Result } from './result.tsx';

interface InputProps {
  field: Field;
  value: string;
  change: (value: string) => void;
}

function Input({ field: { kind, choices, required, hint }, value, change }: InputProps) {
  const common = {
    value,
    placeholder: hint,
    onChange: (event: { target: { value: string } }) => change(event.target.value),
  };
  if (kind === 'text') return <textarea {...common} rows={1} />;
  if (kind === 'number') return <input {...common} required={required} inputMode="decimal" />;
  if (kind === 'json')
    return <textarea {...common} required={required} rows={3} className="json" placeholder={hint ?? 'JSON'} />;
  return (
    <select value={value} onChange={common.onChange} required={required}>
      <option value="">{hint ? `(default: ${hint})` : '(not set)'}</option>
      {choices.map((choice) => (
        <option key={choice} value={choice}>
          {choice.replace(/^"(.*)"$/, '$1')}
        </option>
      ))}
    </select>
  );
}

export function ToolPane({ server, tool, session }: { server: string; tool: Tool; session: Session }) {
  const fields = fieldsOf(tool.inputSchema);
  const [typed, setTyped] = useState<string[]>([]);
  const [json, setJson] = useState<string>();
  const [workspace, setWorkspace] = useState('');
  const call = useMutation({
    mutationFn: async () => {
      const body = json === undefined ? argumentsOf(fields, typed) : checkedJson(json, 'This');
      return textAt(`/tools/${encodeURIComponent(tool.name)}`, { method: 'POST', body, workspace });
    },
  });
  const change = (at: number) => (value: string) => setTyped(Object.assign([...typed], { [at]: value }));
  return (
    <div className="stack">
      <Heading>{tool.name}</Heading>
      <p className="facts">
        <a href={linkTo({ server })}>All tools of {server}</a>
        <span>Its definition takes {tokensIn(tool.bytes)}</span>
      </p>
      <p className="prose">{visible(tool.description ?? '')}</p>
      <form className="stack" onSubmit={(event) => (event.preventDefault(), call.isPending || call.mutate())}>
        {json === undefined ? (
          fields.map((field, at) => (
            <label className="field" key={field.name}>
              <span>
                {visible(field.name)} {field.required && <span className="muted">required</span>}
              </span>
              <Input field={field} value={typed[at] ?? ''} change={change(at)} />
              <span className="muted">{visible(field.description ?? '')}</span>
            </label>
          ))
        ) : (
          <label className="field">
            <span>Arguments</span>
            <textarea className="json" rows={6} value={json} onChange={(event) => setJson(event.target.value)} />
          </label>
        )}
        {session.workspaces.length > 1 && (
          <label className="field">
            <span>As workspace</span>
            <select value={workspace} onChange={(event) => setWorkspace(event.target.value)}>
              <option value="">(the first that has this tool)</option>
              {session.workspaces.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <div className="actions">
          <button className="primary" aria-disabled={call.isPending}>
            {call.isPending ? 'Calling…' : 'Call the tool'}
          </button>
          <button type="button" onClick={() => setJson(json === undefined ? '{}' : undefined)}>
            {json === undefined ? 'Type JSON' : 'Use the form'}
          </button>
        </div>
        <p className="muted">The call is real. It passes your grants and guardrails, and is audited.</p>
      </form>
      <Failure error={call.error} />
      <div role="status">{call.data !== undefined && <Result json={call.data} />}</div>
    </div>
  );
}
