// A heading that takes the focus when it appears, so that the keyboard and a screen reader go on from there.
import { useEffect, useRef } from 'react';

export function Heading({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <h2 ref={heading} tabIndex={-1}>
      {children}
    </h2>
  );
}
