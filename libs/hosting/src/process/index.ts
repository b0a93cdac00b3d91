/* Makes this process the home of one app: its readiness, its stop signals and its priority. `tune-v8` is loaded apart, and first. */

export { hostAgent } from './host-agent';
export { hostApp } from './host-app';
export { lowerPriority } from './lower-priority';
export { stopRequested } from './stop-request';
