import { proposalIn } from '@berth/documents/proposal';
import { readSource } from '@berth/documents/source';
import { whatIf } from '@berth/replay';
import * as z from 'zod';
import { comparisonLines } from '../display/comparison';
import { printAnswer } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';
import { withHistory } from '../history/with-history';

export interface WhatIfOptions {
  file: string[];
  limit: string;
  modelAll?: boolean;
  json?: boolean;
}

const whatIfFlags = z.object({ limit: numberFlag(z.int().min(0).max(100_000)) });

export async function compareWithProposal(options: WhatIfOptions): Promise<void> {
  const { limit } = checkFlags(whatIfFlags, options);
  const proposal = proposalIn(await Promise.all(options.file.map(readSource)));
  const simulateFrom = options.modelAll ? 1 : undefined;
  const comparison = await withHistory('Replaying', (history) => whatIf(history, proposal, { limit, simulateFrom }));
  await printAnswer(comparison, comparisonLines(comparison), options);
}
