import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '@berth/client';
import { routes } from '@berth/contracts';
import { connect, ifFound, patiently } from '../connect';
import { describeBlockers } from '../display/lists';
import { newsTeller, printAnswer, say } from '../display/terminal';
import { AnswerIsNo } from '../failure';
import { checkFlags } from '../flags/check';

const POLL_EVERY_MS = 250;

export type Override = 'force' | 'avoid' | 'clear';

export interface OverrideOptions {
  for?: string;
  workload?: string;
  only?: boolean;
  json?: boolean;
}

export interface DrainOptions {
  deadline?: string;
  wait?: boolean;
  json?: boolean;
}

export async function cordon(id: string, options: { json?: boolean }): Promise<void> {
  await printAnswer(await connect().call('cordon', { params: { id } }), [`node ${id} cordoned`], options);
}

export async function uncordon(id: string, options: { json?: boolean }): Promise<void> {
  const client = connect();
  await printAnswer(await client.call('uncordon', { params: { id } }), [`node ${id} uncordoned`], options);
  await tellIfQuarantined(client, id);
}

export async function trust(id: string, options: { json?: boolean }): Promise<void> {
  const client = connect();
  await printAnswer(await client.call('trust', { params: { id } }), [`node ${id} trusted`], options);
  const node = await ifFound(client.call('node', { params: { id } }));
  if (node?.cordoned) say(`Node ${id} stays cordoned, and gets no work. To end that: berth uncordon ${id}`);
}

async function tellIfQuarantined(client: ApiClient, id: string): Promise<void> {
  const node = await ifFound(client.call('node', { params: { id } }));
  if (node?.reputation?.status !== 'quarantined') return;
  const sequel = node.runtimes.length > 0 ? 'and gets no work' : 'so take it out of your pool';
  say(`Node ${id} stays quarantined, ${sequel}. To end that: berth trust ${id}`);
}

export async function override(choice: Override, id: string, { json, ...flags }: OverrideOptions): Promise<void> {
  const body = { override: choice, ...flags };
  checkFlags(routes.override.body, body);
  const client = connect();
  const answer = await client.call('override', { params: { id }, body });

  const done = { force: 'forced', avoid: 'avoided', clear: 'cleared of overrides' }[choice];
  const words = [
    `node ${id} ${done}`,
    flags.workload ? `for ${flags.workload}` : flags.only && 'for all work',
    flags.for && `(ends in ${flags.for})`,
  ];
  await printAnswer(answer, [words.filter(Boolean).join(' ')], { json });
  if (choice !== 'avoid') await tellIfQuarantined(client, id);
}

export async function drain(id: string, { deadline, wait, json }: DrainOptions): Promise<void> {
  checkFlags(routes.drain.body, { deadline });
  const client = connect();
  const answer = await client.call('drain', { params: { id }, body: { deadline } });
  if (wait) await awaitDrained(patiently(client), id, answer.position);
  await printAnswer(answer, [`node ${id} ${wait ? 'drained' : 'draining'}`], { json });
}

/** Goes by the log, since a node's status shows only one thing: a draining node may be `suspect` as well. */
async function awaitDrained(client: ApiClient, id: string, requestedAt: number): Promise<void> {
  const tell = newsTeller();
  let from = requestedAt;
  while (true) {
    const node = await client.call('node', { params: { id } });
    const page = await client.call('events', { query: { from, node: id, type: 'node.drained,node.uncordoned' } });
    const [ending] = page.items;
    if (ending?.type === 'berth.node.uncordoned')
      throw new AnswerIsNo(`Node ${id} was uncordoned before it was empty.`);
    if (ending || node.status === 'drained') return;

    if (node.blockedBy?.length) tell(`Waiting for ${describeBlockers(node)}. ${node.reason?.message ?? ''}`.trimEnd());
    from = page.position + 1;
    await sleep(POLL_EVERY_MS);
  }
}
