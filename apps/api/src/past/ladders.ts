import { serviceNames, type ServiceName } from '@berth/contracts';
import { topRung, type Database, type Ladder, type Rung } from '@berth/event-log';
import { deciders, isReleased } from '@berth/replay';

/*
 * Which ladders a log should have. Each live decider has one along the whole log. A released placement has one along
 * the stretch that it decided, for `explain`.
 */

/** Fewer events are folded in about the time that it takes to load a rung. */
const MIN_SPACING = 2000;
/** The larger the state, the further apart its rungs. An event takes some 600 bytes in the database. */
const RUNG_BYTES_PER_EVENT = 40;

/** A ladder that should be made longer. */
export interface Extension {
  logId: string;
  service: ServiceName;
  version: number;
  /** Where its lowest rung belongs, and the last position that it should cover. */
  first: number;
  through: number;
}

export function isLive(service: ServiceName, version: number): boolean {
  return version === deciders[service].version;
}

export function ladderOf(logId: string, service: ServiceName, version = deciders[service].version): Ladder {
  const rules = isLive(service, version) ? `live ${version}.${deciders[service].stateVersion}` : `released ${version}`;
  return { logId, service, rules };
}

/** How many events lie between a rung of this size and the next. It does not depend on the rung's age. */
export function spacingAfter(rungBytes: number): number {
  return Math.max(MIN_SPACING, Math.ceil(rungBytes / RUNG_BYTES_PER_EVENT));
}

/** The stretch that each released placement decided, as far as the live placement's ladder has seen. */
function releasedStretches({ position, versions }: Rung): Map<number, { from: number; through: number }> {
  const stretches = new Map<number, { from: number; through: number }>();
  for (const [index, { version, from }] of versions.entries()) {
    if (isLive('placement', version) || !isReleased('placement', version)) continue;
    const through = versions[index + 1]?.from ?? position;
    stretches.set(version, { from: stretches.get(version)?.from ?? from, through });
  }
  return stretches;
}

/** The ladders that lack a rung. */
export async function dueExtensions(
  database: Database,
  { logId, position: head }: { logId: string; position: number },
): Promise<Extension[]> {
  const due: Extension[] = [];
  const consider = async (extension: Extension): Promise<Rung | undefined> => {
    const top = await topRung(database, ladderOf(logId, extension.service, extension.version));
    if ((top?.next ?? extension.first) <= extension.through) due.push(extension);
    return top;
  };
  for (const service of serviceNames) {
    const top = await consider({
      logId,
      service,
      version: deciders[service].version,
      first: MIN_SPACING,
      through: head,
    });
    for (const [version, { from, through }] of top ? releasedStretches(top) : []) {
      await consider({ logId, service, version, first: Math.max(from, MIN_SPACING), through });
    }
  }
  return due;
}
