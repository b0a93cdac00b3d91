import { positiveDuration } from '../documents/values';
import { DAY_MS } from '../duration';
import { section, setting } from './section';

export const reputationPolicy = section({
  halfLifeMs: setting(positiveDuration, 7 * DAY_MS),
});
