import { duration, memory, positiveDuration } from '../documents/values';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../duration';
import { section, setting } from './section';

export const sizingPolicy = section({
  lookEveryMs: setting(positiveDuration, 5 * MINUTE_MS),
  /** How long a raise, a change of slots or more CPUs waits after the last automatic change. */
  raiseCooldownMs: setting(duration, HOUR_MS),
  /** How long a lower cap or fewer CPUs waits. */
  lowerCooldownMs: setting(duration, DAY_MS),
  /** Host memory that no profile may count on. */
  overheadBytes: setting(memory, 0),
});
