import type { Draft } from '@berth/contracts';

/**
 * What was decided, apart from how it was explained. A reason's wording may change between releases, and its figures
 * may depend on how far an index was searched. Its code is a fact, and so are the fields that a decider's `evolve` reads.
 */
export function factsOf({ type, data }: Draft): object {
  const { reason } = data as { reason?: Partial<Record<string, unknown>> | null };
  const { code, stopsFirst, reservable, runIds } = reason ?? {};
  return { type, data: { ...data, reason: { code, stopsFirst, reservable, runIds } } };
}
