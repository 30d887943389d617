// The fields of the editor.
import { MAX } from '../core/limits.ts';
import type { Fields } from './drafts.ts';
import { TagsField } from './tags.tsx';

interface FormProps {
  fields: Fields;
  tag: string;
  disabled: boolean;
  edit: (edits: Partial<Fields>, tag?: string) => void;
}

export const FormFields = ({ fields, tag, disabled, edit }: FormProps) => (
  <fieldset disabled={disabled}>
    <label>
      Title
      <input
        autoFocus
        value={fields.title}
        maxLength={MAX.title}
        onChange={({ target }) => edit({ title: target.value })}
      />
    </label>
    <label htmlFor="content">Content, as Markdown</label>
    <textarea id="content" value={fields.content} onChange={({ target }) => edit({ content: target.value })} />
    <TagsField
      label="Add a tag"
      tags={fields.tags}
      typed={tag}
      change={(tags, typed) => edit(tags === fields.tags ? {} : { tags }, typed)}
    />
    <label className="check">
      <input type="checkbox" checked={fields.shared} onChange={({ target }) => edit({ shared: target.checked })} />
      Shared: every workspace that has memory can read it
    </label>
  </fieldset>
);
