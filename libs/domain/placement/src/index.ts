export { isObserver } from './fleet/node';
export { aheadReason } from './fleet/restore';
export { decideWatched, placement } from './placement';
export { explainRun, explainWait } from './queries/explain';
export { agreedHoldings, compareHoldings, unconfirmedCommands } from './queries/holdings';
export { preview } from './queries/preview';
export { profileUsers } from './queries/profile-users';
export { projectPlacement } from './queries/views';
export type { State as PlacementState } from './state';
