import {
  assigns,
  given,
  heard,
  nodeReported,
  profileApplied,
  runStarted,
  serviceApplied,
  silent,
} from '@berth/builders';
import { expect, it } from 'vitest';
import { agreedHoldings, compareHoldings, unconfirmedCommands } from './holdings';
import { placement } from '../placement';

const nothing = { commands: [], unwanted: [], missing: [], unreported: [] };

function withOneRun() {
  const log = given(placement, [
    nodeReported('n1'),
    profileApplied('small'),
    serviceApplied('web', { profile: 'small' }),
  ]);
  const [run] = assigns(log.decide());
  const holding = (state) => [{ runId: run.runId, state, limits: run.limits }];
  const positionOf = (type) => log.history.find((event) => event.type === `berth.run.${type}`).position;
  return { log, run, holding, positionOf, compare: (held, node = 'n1') => compareHoldings(log.state, node, held) };
}

it('repeats an assign that the agent missed, and asks again for a start that the log missed', () => {
  const { log, run, holding, positionOf, compare } = withOneRun();

  expect(compare([])).toEqual({ ...nothing, commands: [positionOf('assigned')] });
  expect(unconfirmedCommands(log.state)).toEqual([{ node: 'n1', position: positionOf('assigned') }]);
  expect(compare(holding('running'))).toEqual({ ...nothing, unreported: [run.runId] });
  log.append(runStarted(run));
  expect([compare(holding('running')), unconfirmedCommands(log.state)]).toEqual([nothing, []]);
  expect(agreedHoldings(log.state, 'n1')).toEqual(holding('running'));
});

it('never assigns a started run again, and has a run of another node stopped', () => {
  const { log, run, holding, compare } = withOneRun();
  log.append(runStarted(run));

  expect(compare([])).toEqual({ ...nothing, missing: [{ runId: run.runId, workload: 'web' }] });
  expect(compare(holding('running'), 'n2')).toEqual({ ...nothing, unwanted: [run.runId] });
});

it('repeats a resize and an unassign, and accepts no digest until they are confirmed', () => {
  const { log, run, holding, positionOf, compare } = withOneRun();
  log.append(runStarted(run), profileApplied('small', { memory: '2Gi' })).decide();
  expect([compare(holding('running')).commands, agreedHoldings(log.state, 'n1')]).toEqual([
    [positionOf('resized')],
    undefined,
  ]);

  log.append({ type: 'berth.service.deleted', data: { name: 'web' } }).decide();
  expect([compare(holding('running')).commands, compare(holding('stopping'))]).toEqual([
    [positionOf('unassigned')],
    nothing,
  ]);
});

it("leaves a lost node's runs alone until placement has decided about them", () => {
  const { log, run, holding, compare } = withOneRun();
  log.append(runStarted(run), silent('n1', 45_000)).decide();

  expect(compare(holding('running'))).toEqual(nothing);
  log.append(heard('n1')).decide();
  expect(compare(holding('running'))).toEqual(nothing);
});
