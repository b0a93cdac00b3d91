import type { LogEvent } from '../events/event';
import type { Views } from '../views';

/** One item of a read model that an event touched. */
export type Touched<Name extends keyof Views = keyof Views> = {
  [N in Name]: {
    model: N;
    key: string;
    /** The item as it now stands, or undefined to remove it. Called later, once for many events. */
    view: () => Views[N] | undefined;
    /** When a finished item may be pruned, in the log's time. */
    expiresAtMs?: number;
  };
}[Name];

/**
 * Names the items that an event changed, right after `evolve` has folded it. Read models are drawn from the decider's
 * own state, so that no rule is written twice.
 */
export type Projection<State> = (state: State, event: LogEvent) => Touched[];
