import { DEFAULT_TEAM, plainTeam, teamOf, type Document, type DocumentProblem, type Flaw } from '@berth/contracts';
import { ApiProblem, documentsRefused } from '../http/problems';
import { changedMeanwhile, type Precondition } from '../operator-events';
import type { ReadModels } from '../read-models';

/* What a member may apply. */

/** These have one set of names in the whole fleet. */
const NAMED_KINDS = [
  { kind: 'service', list: 'services', type: 'berth.service.applied' },
  { kind: 'schedule', list: 'schedules', type: 'berth.schedule.applied' },
  { kind: 'profile', list: 'profiles', type: 'berth.profile.applied' },
] as const;

interface Rights {
  team: string;
  maxPriority: number;
  /** `service web`, for each name in the documents that another team has. */
  taken: Set<string>;
}

function flawIn({ kind, spec }: Document, written: unknown, { team, maxPriority, taken }: Rights): Flaw | undefined {
  if (kind === 'policy' || kind === 'team' || kind === 'webhook')
    return { path: ['kind'], problem: `only an operator may apply a ${kind}` };
  // A spec cannot tell `team: default` from no team.
  const namesTeam = typeof written === 'object' && written !== null && 'team' in written && written.team !== undefined;
  if (namesTeam && teamOf(spec) !== team)
    return { path: ['team'], problem: `must be your own team, ${team}, or be left out` };
  const work = kind === 'schedule' ? spec.job : spec;
  if ('priority' in work && work.priority > maxPriority) {
    const problem = `must be at most ${maxPriority}, the maxPriority of team ${team}; an operator can raise that`;
    return { path: kind === 'schedule' ? ['job', 'priority'] : ['priority'], problem };
  }
  if (kind === 'service' && spec.everyNode)
    return { path: ['everyNode'], problem: "goes ahead of every team's work, so only an operator may apply it" };
  if (!taken.has(`${kind} ${spec.name}`)) return undefined;
  return { path: ['name'], problem: `another team has a ${kind} named ${spec.name}; choose another name` };
}

function inTeam(document: Document, team: string): Document {
  return team === DEFAULT_TEAM ? document : ({ ...document, spec: { ...document.spec, team } } as Document);
}

/**
 * Refuses what a member may not apply, and makes the rest their team's. It stays so only if nobody else applies one of
 * its names before it is logged, which is what the precondition says.
 */
export async function claimDocuments(
  models: ReadModels,
  team: string,
  documents: Document[],
  written: readonly unknown[],
): Promise<{ documents: Document[]; precondition?: Precondition }> {
  const { found: teams, head: after } = await models.latest('teams', [team]);
  const rights = { team, maxPriority: (teams.get(team) ?? plainTeam(team)).maxPriority, taken: new Set<string>() };
  const conflicts: Precondition['conflicts'] = [];
  for (const { kind, list, type } of NAMED_KINDS) {
    const names = documents.flatMap((document) => (document.kind === kind ? [document.spec.name] : []));
    if (names.length === 0) continue;
    for (const [name, holder] of (await models.latest(list, names)).found)
      if (teamOf(holder) !== team) rights.taken.add(`${kind} ${name}`);
    conflicts.push(...names.map((name) => ({ type, data: { name } })));
  }

  const problems = documents.flatMap((document, index): DocumentProblem[] => {
    const flaw = flawIn(document, written[index], rights);
    return flaw ? [{ document: index, ...flaw }] : [];
  });
  if (problems.length > 0) throw documentsRefused(problems, 'forbidden');
  return {
    documents: documents.map((document) => inTeam(document, team)),
    precondition: conflicts.length === 0 ? undefined : { after, conflicts, refusal: changedMeanwhile },
  };
}

/** Refuses a service, schedule or profile that is not the team's, and otherwise gives the condition for deleting it. */
export async function requireOwn(
  models: ReadModels,
  team: string,
  kind: 'service' | 'schedule' | 'profile',
  name: string,
): Promise<Precondition> {
  const { found, head } = await models.latest(`${kind}s`, [name]);
  const holder = found.get(name);
  if (holder && teamOf(holder) !== team)
    throw new ApiProblem('forbidden', `The ${kind} ${name} is another team's, and only that team may delete it.`);
  return { after: head, conflicts: [{ type: `berth.${kind}.applied`, data: { name } }], refusal: changedMeanwhile };
}
