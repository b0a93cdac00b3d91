import type { ServiceName } from '@berth/contracts';
import type { Decider, Projection } from '@berth/decider';
import { placement, projectPlacement } from '@berth/placement';
import { projectReputation, reputation } from '@berth/reputation';
import { projectSizing, sizing } from '@berth/sizing';

/** The deciders that the live services run. */
export const deciders: Record<ServiceName, Decider<unknown>> = { placement, reputation, sizing };

export const projections = {
  placement: projectPlacement,
  reputation: projectReputation,
  sizing: projectSizing,
} as Record<ServiceName, Projection<unknown>>;
