import { useLayoutEffect, useRef, type ReactNode } from 'react';

interface OutputBoxProps {
  label: string;
  className?: string;
  /** Changes whenever the output has grown. */
  version: unknown;
  children: ReactNode;
}

/** Output that stays scrolled to its end as it grows, unless the user has scrolled up. */
export function OutputBox({ label, className, version, children }: OutputBoxProps): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [version]);
  return (
    <pre
      ref={box}
      className={className}
      tabIndex={0}
      role="region"
      aria-label={label}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isAtEnd.current = scrollTop + clientHeight + 2 >= scrollHeight;
      }}
    >
      {children}
    </pre>
  );
}
