import type { Reason } from '@berth/contracts';

/** The evidence that decides how far a failure counts against its node. */
export type Finding =
  | 'ownCap'
  | 'retryFailed'
  | 'failsElsewhere'
  | 'retrySucceeded'
  | 'succeedsElsewhere'
  | 'outlived'
  | 'nodeFault'
  | 'unrelatedFailures'
  | 'unproven';

/** Why a node's score has moved. */
export type ScoreReason = Reason & {
  code: Finding | 'outage' | 'broughtDown' | 'succeeded' | 'thermalSpike' | 'slow' | 'drifted';
};

/** Why a node's status has changed. */
export type StatusReason = Reason & {
  code: 'failureStreak' | 'trialFailed' | 'trialSucceeded' | 'cleared' | 'coolOffEnded' | 'lastNode';
};
