import { setTimeout as sleep } from 'node:timers/promises';
import { serialOfRunId, serviceNames } from '@berth/contracts';
import {
  addRung,
  dropStaleLadders,
  EventLog,
  type Database,
  type Ladder,
  type Landmarks,
  type Rung,
  type StoredEvent,
} from '@berth/event-log';
import { loadReleased, PastFold } from '@berth/replay';
import { dueExtensions, isLive, ladderOf, spacingAfter, type Extension } from '../ladders';
import { LogTraffic } from '../log-traffic';
import { encodeState, readRung } from './rung-states';

/** While the services are busy, the ladders get a twentieth of the time. A low priority would not spare the database. */
const REST_PER_WORK = 19;

function noteLandmarks(landmarks: Landmarks, event: StoredEvent): void {
  const { batch } = event;
  if (batch?.service === 'placement' && batch.version !== landmarks.versions.at(-1)?.version) {
    landmarks.versions.push({ version: batch.version, from: batch.position });
  }
  if (event.type === 'berth.run.assigned') {
    landmarks.runSerial = Math.max(landmarks.runSerial ?? 0, serialOfRunId(event.data.runId) ?? 0);
  }
}

/** Folds the log from a ladder's top rung on, and adds a rung wherever one is due. */
class LadderWriter {
  private readonly ladder: Ladder;
  /** Absent unless this ladder keeps them. */
  private readonly landmarks: Landmarks | undefined;
  private top: number;
  private next: number;

  constructor(
    private readonly database: Database,
    private readonly extension: Extension,
    private readonly fold: PastFold,
    top: Rung | undefined,
  ) {
    const { logId, service, version, first } = extension;
    this.ladder = ladderOf(logId, service, version);
    this.top = top?.position ?? 0;
    this.next = top?.next ?? first;
    if (service === 'placement' && isLive(service, version)) {
      this.landmarks = { runSerial: top?.runSerial ?? 0, versions: top?.versions ?? [] };
    }
  }

  get position(): number {
    return this.fold.folded.position;
  }

  get done(): boolean {
    return this.next > this.extension.through;
  }

  async take(page: readonly StoredEvent[]): Promise<void> {
    while (!this.done) {
      const events = page.filter(({ position }) => position > this.position && position <= this.next);
      if (events.length === 0) return;
      this.fold.take(events);
      if (this.landmarks) for (const event of events) noteLandmarks(this.landmarks, event);
      if (this.position === this.next) await this.writeRung();
    }
  }

  private async writeRung(): Promise<void> {
    const { position, landmarks = { runSerial: null, versions: [] } } = this;
    const state = encodeState(this.fold.save());
    const next = position + spacingAfter(state.length);
    const added = await addRung(this.database, this.ladder, { ...landmarks, position, next, state }, this.top);
    this.top = position;
    this.next = added ? next : Infinity;
  }
}

async function openWriter(database: Database, extension: Extension): Promise<LadderWriter> {
  const { logId, service, version, through } = extension;
  const { rung, saved } = (await readRung(database, ladderOf(logId, service, version), through)) ?? {};
  const released = isLive(service, version) ? undefined : await loadReleased(service, version);
  const fold = released ? PastFold.ofState(released.decider, saved?.folded) : PastFold.ofStandingLists(service, saved);
  return new LadderWriter(database, extension, fold, rung);
}

/** Extends several ladders in one reading of the log. */
async function extend(database: Database, logId: string, extensions: readonly Extension[]): Promise<void> {
  if (extensions.length === 0) return;
  const log = new EventLog(database);
  const traffic = new LogTraffic();
  const writers = await Promise.all(extensions.map((extension) => openWriter(database, extension)));
  for await (const page of log.pages({ after: Math.min(...writers.map(({ position }) => position)), logId })) {
    const beganMs = performance.now();
    for (const writer of writers) await writer.take(page);
    if (writers.every(({ done }) => done)) return;
    if (traffic.isBusy((await log.head()).position)) await sleep(REST_PER_WORK * (performance.now() - beganMs));
  }
}

/** Adds the rungs that the log lacks as it stands now, and deletes the ladders that are of no use any more. */
export async function extendLadders(database: Database): Promise<void> {
  const head = await new EventLog(database).head();
  for (const service of serviceNames) await dropStaleLadders(database, ladderOf(head.logId, service));
  // The live placement's ladder shows which released ones are needed, so those take a second round.
  for (let round = 0; round < 2; round++) await extend(database, head.logId, await dueExtensions(database, head));
}
