// Gives the focus back to the list when the detail closes, as after a delete.
import { useEffect, useRef } from 'react';

const cards = (): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>('.list .cards a')].filter((card) => card.checkVisibility());

/** The focus goes to the card that was open, or to the one that has taken its place. */
export function useFocusOnClose(opened: string | undefined): void {
  const last = useRef<number>(undefined);
  useEffect(() => {
    if (opened) {
      const note = (): void => {
        const index = cards().findIndex((card) => card.ariaCurrent === 'true');
        last.current = index < 0 ? (last.current ?? 0) : index;
      };
      note();
      // The list may arrive after the detail.
      const observer = new MutationObserver(note);
      observer.observe(document.querySelector('.list') ?? document.body, { childList: true, subtree: true });
      return () => observer.disconnect();
    }
    if (last.current !== undefined && document.activeElement === document.body) {
      const all = cards();
      (all[last.current] ?? all.at(-1) ?? document.querySelector<HTMLElement>('.list'))?.focus();
    }
    last.current = undefined;
    return undefined;
  }, [opened]);
}
