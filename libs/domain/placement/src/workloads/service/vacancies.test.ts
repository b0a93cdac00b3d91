import {
  aRun,
  asked,
  assigns,
  crashed,
  given,
  jobSubmitted,
  nodeReported,
  profileApplied,
  runAssigned,
  runFinished,
  serviceApplied,
  startAll,
  stopped,
  unassigns,
} from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { placement } from '../../placement';

const web = (document = {}) => serviceApplied('web', { replicas: 10, resources: { cpu: 1 }, ...document });
const slotted = (command) => serviceApplied('web', { profile: 'one', command: [command] });
const places = (decisions) => assigns(decisions).map(({ workload, node }) => `${workload} on ${node}`);

/** The service has 2 of its 10 replicas on n1, a job fills n2, and an urgent job waits. Then a replica crashes. */
function afterCrash(urgent) {
  const log = given(placement, [nodeReported('n2', { cpu: '4' }), jobSubmitted('early', { resources: { cpu: 4 } })]);
  const [early] = startAll(log);
  const [replica] = startAll(log.append(nodeReported('n1', { cpu: '2' }), web()));
  log.append(jobSubmitted('urgent', { priority: 100, ...urgent })).decide();
  expect(places(log.append(crashed(replica)).decide())).toEqual([]);
  return { log, early };
}

describe('the room of a replica that has crashed', () => {
  const small = { tasks: 10, resources: { cpu: 1, memory: '1Gi' } };

  it('is all that its service keeps from more urgent work', () => {
    const { log, early } = afterCrash(small);
    expect(places(log.append(runFinished(early)).decide())).toEqual(Array(4).fill('urgent on n2'));
    expect(places(log.decideAt('1s'))).toEqual(['web on n1']);
  });

  it('gives no claim to other room that frees up as the back-off ends', () => {
    const { log, early } = afterCrash({ resources: { cpu: 4 } });
    expect(places(log.at('1s').append(runFinished(early)).decide())).toEqual(['urgent on n2', 'web on n1']);
  });

  it.each([
    ['scaled down', web({ replicas: 1 })],
    ['deleted', { type: 'berth.service.deleted', data: { name: 'web' } }],
  ])('is given up when the service is %s', (_, change) => {
    expect(places(afterCrash(small).log.append(change).decide())).toEqual(['urgent on n1']);
  });

  it('does not free a port that another run has booked', () => {
    const log = given(placement, [nodeReported('n1'), web({ replicas: 1, port: 80 })]);
    const [replica] = startAll(log);
    log.append(crashed(replica), runAssigned(aRun('n1', { port: 80 })));
    expect(places(log.decideAt('1s'))).toEqual([]);
  });

  it('is there for it when its node is ready again, although senior work of its size waits', () => {
    const log = given(placement, [nodeReported('n1', { cpu: '1' }), web({ replicas: 1 })]);
    const [replica] = startAll(log);
    startAll(
      log.append(
        nodeReported('n2', { cpu: '1' }),
        jobSubmitted('urgent', { priority: 1, tasks: 9, resources: { cpu: 1 } }),
      ),
    );
    log.append(asked('cordoned', 'n1'), crashed(replica)).decideAt('1s');
    expect(places(log.at('45s').append(asked('uncordoned', 'n1')).decide())).toEqual(['web on n1']);
  });

  it('goes to a new revision at once', () => {
    expect(
      places(
        afterCrash(small)
          .log.append(web({ command: ['mended'] }))
          .decide(),
      ),
    ).toEqual(['web on n1']);
  });

  it('is given up after a minute if the service cannot use it', () => {
    const { log } = afterCrash(small);
    expect(places(log.append(web({ resources: { cpu: 64 } })).decideAt('59s'))).toEqual([]);
    expect(places(log.decideAt('1m'))).toEqual(['urgent on n1']);
  });
});

it.each([
  ['has crashed', (log, replica) => log.append(crashed(replica))],
  [
    'stops first in a roll',
    (log, replica) =>
      log.append(stopped(unassigns(log.append(slotted('new')).decide()).find(({ runId }) => runId === replica.runId))),
  ],
])("keeps the profile's only slot for a replica that %s", (_, leave) => {
  const log = given(placement, [nodeReported('n1'), profileApplied('one', { slots: 1 }), slotted('old')]);
  const [replica] = startAll(log);
  log.append(jobSubmitted('urgent', { priority: 10, tasks: 100, profile: 'one' })).decideAt('1m');
  expect(places([...leave(log, replica).decide(), ...log.decideAt('61s')])).toEqual(['web on n1']);
});
