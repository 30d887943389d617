// An entry's text, opened at the place that a search found.
import { useEffect, useMemo, useRef } from 'react';
import type { Entry } from '../core/schemas.ts';
import { htmlOf } from './markdown.ts';

const spanOf = (block: HTMLElement): number[] => block.dataset.span?.split(' ').map(Number) ?? [];

function reveal(content: HTMLElement, offset: number): void {
  const blocks = [...content.querySelectorAll<HTMLElement>('[data-span]')];
  const block = blocks.findLast((one) => (spanOf(one)[0] ?? 0) <= offset);
  if (!block) return;
  if (block.tabIndex < 0) block.tabIndex = -1;
  block.focus({ preventScroll: true });
  block.scrollIntoView();
  // A long block is stored in several chunks, so the offset can be far into it.
  const [start = 0, end = 0] = spanOf(block);
  content.closest('.detail')?.scrollBy(0, block.offsetHeight * Math.min((offset - start) / (end - start), 1));
}

export function Content({ entry, query, offset = 0 }: { entry: Entry; query?: string; offset?: number }) {
  const element = useRef<HTMLDivElement>(null);
  const { content, kind, source = '' } = entry;
  const plain = /\.txt$/i.test(source);
  const html = useMemo(
    () => ({ __html: htmlOf(content, { query, plain, isInformal: kind !== 'document' }) }),
    [content, query, plain, kind],
  );
  useEffect(() => {
    if (element.current && offset > 0) reveal(element.current, offset);
  }, [offset]);
  return <div ref={element} className={plain ? 'content plain' : 'content'} dangerouslySetInnerHTML={html} />;
}
