import { loadBundle } from './load-bundle';

loadBundle('past', 'past-thread', import.meta.dirname);
