import * as z from 'zod';
import { duration, positiveDuration } from '../documents/values';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../duration';
import { section, setting } from './section';

/** How many runs and outages of each node are kept, and so can be judged again. No streak is longer. */
export const REPUTATION_HISTORY = 20;

const share = z.number().min(0).max(1);
const points = z.number().min(0).max(1000);
const factor = z.number().min(1).max(1000);
const streak = z.int().min(1).max(REPUTATION_HISTORY);

/** `docs/reputation.md` describes each setting. */
export const reputationPolicy = section({
  weight: setting(share, 0.3),
  startingSuccess: setting(share, 0.5),
  halfLifeMs: setting(positiveDuration, 7 * DAY_MS),
  materialChange: setting(z.number().min(0.1).max(1000), 1),

  successPoints: setting(points, 20),
  failurePoints: setting(points, 50),
  thermalSpikePoints: setting(points, 15),
  outagePoints: setting(points, 30),
  slownessPoints: setting(points, 5),
  maxSlownessPoints: setting(points, 30),

  shortestRunMs: setting(positiveDuration, SECOND_MS),
  slownessAfter: setting(z.int().min(1), 3),
  spikeAboveC: setting(z.number().min(0), 0.15),
  spikeFactor: setting(factor, 1.5),

  evidenceWithinMs: setting(positiveDuration, DAY_MS),
  unrelatedAfter: setting(streak.min(2), 3),
  failFastAfter: setting(streak, 3),
  outliveFactor: setting(factor, 1.5),
  culpritAfter: setting(streak.min(2), 3),

  quarantineAfter: setting(streak, 5),
  freshForMs: setting(positiveDuration, HOUR_MS),
  coolOffMs: setting(duration, 10 * MINUTE_MS),
  maxCoolOffMs: setting(duration, 7 * DAY_MS),
  /** A percentage of the fleet. Any but 0 allows at least one node. */
  maxQuarantined: setting(z.number().min(0).max(100), 10),
});
