import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** A file of lines that moves aside to `PATH.1` when it is full, so that the two never take much over twice the limit. */
export class LogFile {
  private sizeBytes: number;

  constructor(
    readonly path: string,
    private readonly limitBytes = 8 * 1024 * 1024,
  ) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.sizeBytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  write(line: string): void {
    try {
      if (this.sizeBytes >= this.limitBytes) {
        this.sizeBytes = 0;
        renameSync(this.path, `${this.path}.1`);
      }
      appendFileSync(this.path, `${line}\n`, { mode: 0o600 });
      this.sizeBytes += Buffer.byteLength(line) + 1;
    } catch {
      // A full disk must not end the one process that can restart the others.
    }
  }
}
