import {
  crashed,
  given,
  jobSubmitted,
  nodeReported,
  nodesOf,
  only,
  policyApplied,
  runFinished,
  serviceApplied,
  startAll,
  times,
} from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { placement } from '../placement';

const NODES = 2000;
const onHost = { nodeLabels: { host: 'n7' } };
const fleet = () =>
  given(
    placement,
    times(NODES, (index) => nodeReported(`n${index}`, { labels: { host: `n${index}` } })),
  );
/** Every search begins with a look at each of them. */
const pools = (log) => log.state.fleet.pools.size;

describe('a label that is different on every node', () => {
  it.each([
    ['a job is deleted', jobSubmitted('pinned', onHost), { type: 'berth.job.deleted', data: { name: 'pinned' } }],
    ['a service is changed', serviceApplied('web', onHost), serviceApplied('web')],
    [
      'a rule is dropped',
      policyApplied({ placement: { rules: [{ ...onHost, points: 1 }] } }),
      policyApplied({ placement: { rules: [] } }),
    ],
  ])('stops splitting the fleet when %s', (_, use, end) => {
    const log = fleet();
    startAll(log.append(use));
    expect(pools(log)).toBe(NODES);
    log.append(end).decide();
    expect(pools(log)).toBe(1);
  });

  it('stays indexed between jobs that follow each other closely, until a minute after the last', () => {
    const log = fleet();
    for (const id of ['first', 'second'])
      log.append(...startAll(log.append(jobSubmitted(id, onHost))).map((run) => runFinished(run))).decide();
    expect(pools(log.at('59s').append(jobSubmitted('other')))).toBe(NODES);
    expect(pools(log.at('1m').append(jobSubmitted('another')))).toBe(1);
  });

  it('is indexed again for the revision that a halted roll falls back on', () => {
    const log = fleet().append(policyApplied({ placement: { haltAfter: 1 } }), serviceApplied('web', onHost));
    const [old] = startAll(log);
    const [next] = startAll(log.at('1m').append(serviceApplied('web', { command: ['broken'] })));
    expect(only('service.halted', log.append(crashed(next)).decide())).toHaveLength(1);
    expect(nodesOf(log.at('5m').append(crashed(old)).decideAt('302s'))).toEqual(['n7']);
  });
});
