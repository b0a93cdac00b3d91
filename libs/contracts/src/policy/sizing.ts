import { positiveDuration } from '../documents/values';
import { MINUTE_MS } from '../duration';
import { section, setting } from './section';

export const sizingPolicy = section({
  lookEveryMs: setting(positiveDuration, 5 * MINUTE_MS),
});
