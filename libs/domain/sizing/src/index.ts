export { projectSizing } from './projection';
export { sizing } from './sizing';
export type { SizingState } from './state';
