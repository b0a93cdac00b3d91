import { InputError, limits } from '@berth/contracts';
import { readSavedSource } from '@berth/documents';
import {
  cheapestPlan,
  checkLiveFleet,
  clusterDemand,
  defaultNodeType,
  defaultRules,
  fleetTypes,
  joinDemands,
  labelledNotes,
  liveDemand,
  mixedPlan,
  NOTHING,
  planCsv,
  planPage,
  savingOf,
  withAdvice,
  type Cluster,
  type Demand,
  type Report,
} from '@berth/planner';
import { connect } from '../connect';
import { print, say, write } from '../display/terminal';
import { exitCodes } from '../failure';
import { checkPagePath } from '../flags/page-path';
import { nodeTypesOf, rulesOf, type RuleFlags } from '../planning/flags';
import { readInputs, readLiveState, type InputFlags } from '../planning/inputs';
import { planLines } from '../planning/lines';
import { withProgress } from '../planning/progress';
import { saveFile } from '../save-file';

export interface PlanOptions extends RuleFlags, InputFlags {
  input?: string[];
  advice?: string;
  live?: boolean;
  mix?: boolean;
  details?: boolean;
  json?: boolean;
  csv?: boolean;
  html?: string | true;
}

/** Returns the exit code. */
export async function plan(files: string[], options: PlanOptions): Promise<number> {
  const paths = [...files, ...(options.input ?? [])];
  checkUsage(paths, options);
  const givenTypes = nodeTypesOf(options);
  // What Berth's own nodes report can all be booked.
  const ownNodes = options.live && givenTypes.length === 0;
  const rules = rulesOf(options, ownNodes ? { ...defaultRules, reserve: NOTHING } : defaultRules);

  const { cluster, demands } = await readInputs(paths, options);
  const live = options.live ? await readLiveState(connect()) : undefined;
  const advice = options.advice === undefined ? undefined : await readSavedSource(options.advice, limits.traceBytes);
  const demandWith = (workloads: Cluster): Demand =>
    joinDemands([...demands, clusterDemand(workloads), ...(live ? [liveDemand(live)] : [])]);
  const demand = demandWith(advice ? withAdvice(cluster, advice) : cluster);
  const ownTypes = live && ownNodes ? fleetTypes(live, demand) : [];
  const types = [givenTypes, ownTypes].find(({ length }) => length > 0) ?? [defaultNodeType];
  const mixes = types.length > 1 && rules.nodes === undefined && (options.mix ?? ownNodes);

  const planFor = (work: Demand): Report =>
    withProgress((report) => (mixes ? mixedPlan : cheapestPlan)(work, types, rules, report));
  const cheapest = planFor(demand);
  const saving = advice && savingOf(cheapest, () => planFor(demandWith(cluster)));
  await deliver({ ...cheapest, saving, fleet: live && checkLiveFleet(live, rules) }, options);
  return cheapest.survives ? exitCodes.done : exitCodes.no;
}

function checkUsage(paths: string[], { live, html, json, csv }: PlanOptions): void {
  if (typeof html === 'string') checkPagePath(html, paths);
  if (html === true && (json ?? csv)) {
    throw new InputError({
      where: { key: '--html' },
      problem: 'needs a file, as --json or --csv takes standard output',
    });
  }
  if (paths.length === 0 && !live) {
    throw new InputError({
      problem: 'There is no work to plan for.',
      hint: 'Name a table or a manifest, or pass --live.',
    });
  }
}

async function deliver(report: Report, options: PlanOptions): Promise<void> {
  const { html, json, csv } = options;
  if (html === true) return write(process.stdout, planPage(report));
  if (html !== undefined) await saveFile(html, planPage(report));
  if (json) return print([JSON.stringify(report)]);
  if (!csv) return print(planLines(report, options));
  for (const note of labelledNotes(report)) say(note);
  return print(planCsv(report).trimEnd().split('\n'));
}
