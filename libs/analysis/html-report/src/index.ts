export * from './markup';
export * from './page';
export * from './parts';
