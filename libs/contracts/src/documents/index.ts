/* Documents as people write them, and how they become specs. */

export { orderByAfter } from './after';
export { attachedKeys, UNSTORED, type AttachedKeys, type WrittenFile } from './attached';
export * from './document-of';
export { indexList } from './job-keys';
export * from './kinds';
export * from './parse-documents';
export { parseSignal, writtenSignal } from './stop';
export { webhookDocument, webhookSecrets } from './webhook';
export * from './workload';
export * as written from './values';
