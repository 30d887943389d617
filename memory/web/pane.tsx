// A part of the page that scrolls by itself. The browser restores only the whole page's position on Back.
import { useEffect, useLayoutEffect, useRef, type ComponentProps } from 'react';

// An older browser has no Navigation API, and starts each pane at its top.
const visits = globalThis.navigation as Navigation | undefined;

/** `subject` names what is shown, so that the pane stays where it is when only the other one changes. */
export function Pane({ subject, ...props }: { subject: string } & ComponentProps<'section'>) {
  const pane = useRef<HTMLElement>(null);
  const positions = useRef(new Map<string | undefined, number>());

  useEffect(() => {
    const note = (): void => void positions.current.set(visits?.currentEntry?.key, pane.current?.scrollTop ?? 0);
    visits?.addEventListener('navigate', note);
    return () => visits?.removeEventListener('navigate', note);
  }, []);

  // The content may scroll to a match in its own effects, which run between these two.
  useLayoutEffect(() => {
    pane.current?.scrollTo(0, 0);
  }, [subject]);
  useEffect(() => {
    const position = positions.current.get(visits?.currentEntry?.key);
    if (position !== undefined) pane.current?.scrollTo(0, position);
  }, [subject]);

  return <section ref={pane} {...props} />;
}
