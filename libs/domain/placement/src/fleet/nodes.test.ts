import { given, jobSubmitted, nodeReported, nodesOf, serviceApplied, startAll } from '@berth/builders';
import { expect, it } from 'vitest';
import { placement } from '../placement';
import { projectPlacement } from '../queries/views';

it('gives a node that says it is unfit no new work, leaves its runs alone, and lists why', () => {
  const log = given(placement, [nodeReported('n1'), serviceApplied('web')]);
  startAll(log);
  log.append(nodeReported('n1', { unfit: 'Its disk is full.' }));
  const [{ view }] = projectPlacement(log.state, log.history.at(-1));
  expect(view()).toMatchObject({ status: 'unfit', runs: 1, reason: { message: 'Its disk is full.' } });

  expect(log.append(jobSubmitted('build')).decide()).toMatchObject([{ data: { reason: { code: 'unfit' } } }]);
  expect(nodesOf(log.append(nodeReported('n1')).decide())).toEqual(['n1']);
});
