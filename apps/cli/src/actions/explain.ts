import { ApiError } from '@berth/client';
import { explainQuery, InputError, nodeId } from '@berth/contracts';
import { connect, ifFound } from '../connect';
import { explanationLines, reputationLines } from '../display/explanations';
import { printAnswer } from '../display/terminal';
import { checkFlags } from '../flags/check';

export interface ExplainOptions {
  node?: string;
  at?: string;
  json?: boolean;
}

export async function explain(subject: string | undefined, options: ExplainOptions): Promise<void> {
  const { node, at } = options;
  const id = subject ?? node;
  if (id === undefined) throw new InputError({ problem: 'Name a run, a job, a service or a node to explain.' });
  checkFlags(explainQuery, { node, at });
  const client = connect();
  if (subject === undefined) {
    const view = await client.call('node', { params: { id } });
    await printAnswer(view, reputationLines(view), options);
    return;
  }
  try {
    const explanation = await client.call('explain', { params: { id }, query: { node, at } });
    await printAnswer(explanation, explanationLines(explanation), options);
  } catch (error) {
    const mayBeNode = ApiError.is(error, 'notFound') && nodeId.safeParse(id).success;
    const view = mayBeNode ? await ifFound(client.call('node', { params: { id } })) : undefined;
    if (!view) throw error;
    await printAnswer(view, reputationLines(view), options);
  }
}
