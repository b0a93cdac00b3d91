import type { FoldableEvent } from '@berth/decider';

/** The log from its first event, a page at a time. Each call reads it anew. */
export type History = () => AsyncIterable<readonly FoldableEvent[]>;
