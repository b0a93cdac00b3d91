export { projectReputation } from './projection';
export { reputation } from './reputation';
export type { ReputationState } from './state';
