import type { SizingPolicy } from './replay';
import { steadyPolicy } from './steady';
import { tightPolicy } from './tight';

function askedPolicy(): SizingPolicy {
  return { learn: () => undefined, size: ({ requestedBytes }) => ({ firstBytes: requestedBytes }) };
}

/** Each makes a policy that has seen nothing yet. */
export const policies = { asked: askedPolicy, steady: steadyPolicy, tight: tightPolicy };
export type PolicyName = keyof typeof policies;
