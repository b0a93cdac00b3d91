export { projectReputation } from './projection';
export { reputation } from './reputation';
