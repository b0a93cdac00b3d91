import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PIECES = 16;

/**
 * Files that only take up room, to be deleted when the disk is full and a record must be written. They go one at a
 * time, since a run that is still writing takes whatever the record leaves, and each also frees an inode.
 */
export class Reserve {
  private readonly pieceBytes: number;
  private readonly present: string[] = [];
  private readonly missing: string[] = [];

  constructor(
    private readonly folder: string,
    sizeBytes: number,
  ) {
    this.pieceBytes = Math.ceil(sizeBytes / PIECES);
    for (let piece = 0; piece < PIECES; piece++) {
      const file = join(folder, String(piece));
      const foundBytes = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
      // A piece that was made for a disk of another size is made again.
      const fits = foundBytes > this.pieceBytes / 2 && foundBytes < this.pieceBytes * 2;
      if (!fits) rmSync(file, { force: true });
      (fits ? this.present : this.missing).push(file);
    }
  }

  get missingBytes(): number {
    return this.missing.length * this.pieceBytes;
  }

  get missingFiles(): number {
    return this.missing.length;
  }

  /** Throws where the disk does not take it all. */
  fill(): void {
    if (this.missing.length > 0 && !existsSync(this.folder)) mkdirSync(this.folder);
    for (const file of [...this.missing]) {
      try {
        // Zeros would take no room on a disk that compresses.
        writeFileSync(file, randomBytes(this.pieceBytes));
      } catch (error) {
        rmSync(file, { force: true });
        throw error;
      }
      this.missing.shift();
      this.present.push(file);
    }
  }

  /** False if nothing is left. */
  freePiece(): boolean {
    const file = this.present.pop();
    if (file === undefined) return false;
    this.missing.push(file);
    rmSync(file, { force: true });
    return true;
  }
}
