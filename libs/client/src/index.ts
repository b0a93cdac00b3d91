export * from './api-client';
export { isAddress, type Connection } from './connection';
export { travellingEnvironment } from './environment';
export { ApiError, Exchange, newIdempotencyKey, type SendOptions } from './http';
export { exitCodeAfter, interruption } from './interruption';
export type { Bookmark, StreamBatch, StreamFilters } from './event-stream';
export type { Calls, EventData } from './calls';
export { routeAddresses } from './route-addresses';
