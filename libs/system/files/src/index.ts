/* Writing files that a crash cannot leave half written, and wording the system's errors about files. */

export * from './json-file';
export * from './replace-file';
export * from './system-error';
