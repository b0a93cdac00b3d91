import { resolve } from 'node:path';
import { count, limits, written } from '@berth/contracts';
import { readSavedSource } from '@berth/documents/source';
import {
  adviceColumns,
  assess,
  assessmentPage,
  guessedRuleNames,
  readTrace,
  ruleNamesFrom,
  scoreColumns,
  type Assessment,
  type Trace,
} from '@berth/traces';
import * as z from 'zod';
import { table } from '../display/table';
import { printAnswer, say } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { checkPagePath } from '../flags/page-path';
import { saveFile } from '../save-file';

export interface SizeOptions {
  policy?: string;
  ruleFrom?: string;
  html?: string;
  json?: boolean;
}

const sizeFlags = z.object({ policy: written.choice(['asked', 'steady', 'tight']).optional() });

function linesOf({ policy, runs, advice, scores }: Assessment): string[] {
  return [
    `Advice under ${policy}, from ${count(runs, 'run')} of ${count(advice.length, 'job')}:`,
    '',
    ...table(adviceColumns, advice),
    ...(scores ? ['', ...table(scoreColumns(scores), Object.entries(scores))] : []),
  ];
}

/** What cannot be computed is null, never 0. */
function answerOf({ policy, runs, advice, scores, notes }: Assessment): object {
  const { kills = null, wasteGiBHours = null } = scores?.[policy] ?? {};
  return { policy, runs, kills, wasteGiBHours, policies: scores ?? null, advice, notes };
}

export async function size(files: string[], { ruleFrom, html, json, ...flags }: SizeOptions): Promise<void> {
  const { policy } = checkFlags(sizeFlags, flags);
  if (html !== undefined) checkPagePath(html, files);
  const traces: Trace[] = [];
  // A table's rows have no ids, so only its path shows that it was named twice.
  const distinct = new Map(files.map((file) => [resolve(file), file]));
  const rules = ruleFrom === undefined ? guessedRuleNames(files) : ruleNamesFrom(ruleFrom);
  for (const file of distinct.values()) traces.push(readTrace(await readSavedSource(file, limits.traceBytes), rules));

  const assessment = assess(traces, policy);
  if (html !== undefined) await saveFile(html, assessmentPage(assessment));
  await printAnswer(answerOf(assessment), linesOf(assessment), { json });
  assessment.notes.forEach(say);
}
