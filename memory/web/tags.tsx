// A field for a list of tags. Each is added whole, so a tag can hold a comma.
import { useId, useRef } from 'react';

export const withTag = (tags: string[], typed: string): string[] =>
  typed.trim() ? [...new Set([...tags, typed.trim()])] : tags;

interface TagsProps {
  label: string;
  tags: string[];
  typed: string;
  suggestions?: string[];
  change: (tags: string[], typed: string) => void;
}

export function TagsField({ label, tags, typed, suggestions = [], change }: TagsProps) {
  const [list, input] = [useId(), useRef<HTMLInputElement>(null)];
  function remove(tag: string): void {
    change(
      tags.filter((other) => other !== tag),
      typed,
    );
    input.current?.focus();
  }
  return (
    <div className="tags">
      {[...new Set(tags)].map((tag) => (
        <button type="button" className="tag" key={tag} aria-label={`Remove ${tag}`} onClick={() => remove(tag)}>
          {tag} ×
        </button>
      ))}
      <input
        ref={input}
        list={list}
        aria-label={label}
        placeholder={`${label}, then Enter`}
        enterKeyHint="enter"
        value={typed}
        onChange={({ target }) => change(tags, target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.nativeEvent.isComposing || !typed) return;
          event.preventDefault();
          change(withTag(tags, typed), '');
        }}
      />
      <datalist id={list}>
        {[...new Set(suggestions)].map((tag) => tags.includes(tag) || <option key={tag} value={tag} />)}
      </datalist>
    </div>
  );
}
