import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '@berth/contracts';
import { flushSync, readJson, writeJson } from '@berth/files';
import type { Logger } from '@berth/service-runtime';
import type { Disk } from './disk';
import type { Retention } from './disk-budget';
import { removeFolder } from './remove-folder';
import { runRecord, type RunRecord } from './run-record';

/** Where a run with no `workdir` works. It is empty at the start and removed at the end. */
export const SCRATCH = 'work';

export function scratchOf(directory: string): string {
  return join(directory, SCRATCH);
}

/** A folder for each run. Once the log has its outcome a run is retired, and stays only for the sake of its output. */
export class RunStore {
  /** The size of each retired run's folder, oldest first. */
  private readonly retired = new Map<string, number>();
  private retiredBytes = 0;

  constructor(
    private readonly root: string,
    private readonly logger: Logger,
    private readonly retention: Retention,
    private readonly disk: Pick<Disk, 'withRoom'>,
  ) {}

  /** A run id is any text, so only its hash can be trusted to tell folders apart. */
  directoryOf(runId: string): string {
    const hash = createHash('sha256').update(runId).digest('hex').slice(0, 16);
    return join(this.root, `${runId.replace(/[^\w-]/g, '_').slice(0, 80)}.${hash}`);
  }

  /** The runs that are not retired. Also removes the work folders that an earlier agent left after their runs ended. */
  load(): RunRecord[] {
    const held: RunRecord[] = [];
    const retired: { directory: string; atMs: number }[] = [];
    for (const entry of readdirSync(this.root, { withFileTypes: true })) {
      if (!entry.isDirectory()) continue;
      const directory = join(this.root, entry.name);
      const logged = statSync(join(directory, 'logged'), { throwIfNoEntry: false });
      const record = logged ? undefined : this.read(directory);
      if (record) held.push(record);
      else retired.push({ directory, atMs: logged?.mtimeMs ?? Date.now() });
      if (logged ?? record?.outcome) void this.removeScratch(directory);
    }
    for (const { directory } of retired.sort((a, b) => a.atMs - b.atMs)) this.account(directory);
    this.prune();
    return held;
  }

  /** Whether this node has had the run, held or retired. */
  has(runId: string): boolean {
    return existsSync(join(this.directoryOf(runId), 'run.json'));
  }

  /** The record of a retired run, unless it is pruned or damaged. */
  recall(runId: string): RunRecord | undefined {
    return this.read(this.directoryOf(runId));
  }

  hold(record: RunRecord): void {
    const directory = this.directoryOf(record.runId);
    this.discount(directory);
    // A recursive `mkdir` never returns beneath a folder that has been deleted.
    if (!existsSync(directory)) this.disk.withRoom(() => mkdirSync(directory, { mode: 0o700 }));
    rmSync(join(directory, 'logged'), { force: true });
    this.save(record);
    flushSync(this.root);
  }

  save(record: RunRecord): void {
    this.disk.withRoom(() => writeJson(join(this.directoryOf(record.runId), 'run.json'), record));
  }

  retire(runId: string): void {
    const directory = this.directoryOf(runId);
    if (!existsSync(directory)) return;
    this.disk.withRoom(() => writeFileSync(join(directory, 'logged'), ''));
    this.account(directory);
    this.prune();
  }

  /** Removes the work folder in a run's directory, if it has one. */
  async removeScratch(directory: string): Promise<void> {
    if (!existsSync(scratchOf(directory))) return;
    await removeFolder(scratchOf(realpathSync.native(directory)), this.logger);
  }

  private prune(): void {
    for (const oldest of this.retired.keys()) {
      if (this.retired.size <= this.retention.runs && this.retiredBytes <= this.retention.bytes) break;
      this.discount(oldest);
      try {
        rmSync(oldest, { recursive: true, force: true });
      } catch {
        void removeFolder(realpathSync.native(oldest), this.logger);
      }
    }
  }

  private read(directory: string): RunRecord | undefined {
    try {
      return runRecord.optional().parse(readJson(join(directory, 'run.json')));
    } catch (error) {
      this.logger.warn(
        { folder: basename(directory), error: messageOf(error) },
        'A run’s record is damaged, so the run counts as lost.',
      );
      return undefined;
    }
  }

  private account(directory: string): void {
    const sizes = readdirSync(directory).map(
      (name) => statSync(join(directory, name), { throwIfNoEntry: false })?.size,
    );
    const bytes = sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0);
    this.retired.set(directory, bytes);
    this.retiredBytes += bytes;
  }

  private discount(directory: string): void {
    this.retiredBytes -= this.retired.get(directory) ?? 0;
    this.retired.delete(directory);
  }
}
