export * from './api-client';
export { ApiError, type Connection, type SendOptions } from './http';
