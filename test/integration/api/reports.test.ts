import { limits } from '@berth/contracts';
import { CloudEvent, emitterFor, httpTransport, Mode } from 'cloudevents';
import { expect, it } from 'vitest';
import { TOKEN, useApi } from './fixture';

const api = useApi();

const times = { startedAt: '2026-01-31T12:00:00Z', finishedAt: '2026-01-31T12:01:00Z' };
const report = (id, data = {}, rest = {}) => ({
  specversion: '1.0',
  id,
  type: 'berth.run.finished',
  subject: 'n1',
  data: { runId: id, workload: 'build', result: 'succeeded', ...times, ...data },
  ...rest,
});
const logged = () => api.log.read({ after: 0, limit: 100_000, types: ['berth.run.finished'] });

it("logs each report and each run's outcome once for its node, in the name of the token", async () => {
  const { token } = await api.client.call('issueToken', { params: { role: 'reporter', name: 'ci' } });
  const post = (body) => api.http('POST /v1/reports', body, { authorization: `Bearer ${token}` });
  const elsewhere = report('a', { message: 'nul \0' }, { subject: 'n2', source: 'berth/placement', actor: 'root' });
  const reports = [report('a'), report('a'), report('b', { runId: 'a', result: 'failed' }), elsewhere];

  const [first, second] = [await post(reports), await post(reports)];

  const events = await logged();
  expect(first.body).toEqual({ logged: 2, repeated: 2, position: events[1].position });
  expect(second.body).toMatchObject({ logged: 0, repeated: 4 });
  expect(events).toMatchObject([
    { node: 'n1', source: 'berth/node/n1', actor: 'ci', data: { result: 'succeeded' } },
    { node: 'n2', source: 'berth/node/n2', actor: 'ci', data: { message: 'nul \uFFFD' } },
  ]);
  expect((await post([])).body).toMatchObject({ logged: 0, repeated: 0 });
});

it('names the flaw of each invalid report, and logs none of the others', async () => {
  const { status, body } = await api.http('POST /v1/reports', [
    report('good'),
    report('a', { memoryPeakBytes: '3Gi' }),
    report('b', {}, { subject: undefined }),
    report('c', {}, { subject: 'ci.example.org' }),
    report('d', {}, { type: 'berth.run.assigned' }),
    report('e', { startedAt: '2026-01-31 12:00' }),
    report('f', { message: 'x'.repeat(limits.reportLength) }),
    null,
  ]);

  expect(status).toBe(400);
  expect(body.detail.split('\n')).toEqual([
    '[1].data.memoryPeakBytes: must be a number, not "3Gi"',
    '[2].subject: is required',
    '[3].subject: must be 1 to 128 letters, digits, "_" or "-"',
    expect.stringMatching(/^\[4\]\.type: must be one of berth.node.telemetry, .*, not "berth.run.assigned"$/),
    '[5].data.startedAt: must be an RFC 3339 time, such as 2026-01-31T12:00:00Z',
    '[6]: is past the limit of 1048576 characters for one report',
    '[7]: must be a mapping of keys to values, not empty',
    'Nothing was logged. Mend 7 reports, and send all of them again.',
  ]);
  expect(body.errors).toHaveLength(7);
  expect(body.errors[0]).toMatchObject({ document: 1, path: ['data', 'memoryPeakBytes'] });
  expect((await api.http('POST /v1/reports', 42)).body.detail).toContain('must be a JSON array');
  expect(await logged()).toEqual([]);
});

it('takes as many reports as its limit, and refuses one more', async () => {
  const reports = Array.from({ length: limits.reportsPerRequest + 1 }, (_, index) => report(`run-${index}`));

  expect(await api.http('POST /v1/reports', reports)).toMatchObject({ status: 413, body: { code: 'tooLarge' } });
  expect((await api.http('POST /v1/reports', reports.slice(1))).body.logged).toBe(limits.reportsPerRequest);
});

it('logs one event as the CloudEvents SDK posts it, and knows it again in another mode', async () => {
  const emit = async (mode: Mode, event: object) => {
    const send = emitterFor(httpTransport(`${api.url}/v1/reports`), { mode });
    const headers = { authorization: `Bearer ${TOKEN}` };
    return JSON.parse((await send(new CloudEvent({ source: '/ci', ...event }), { headers })).body);
  };
  const asBytes = (event) => ({ ...event, data: Buffer.from(JSON.stringify(event.data)) });

  expect(await emit(Mode.STRUCTURED, report('a'))).toMatchObject({ logged: 1, repeated: 0 });
  expect(await emit(Mode.BINARY, report('100%'))).toMatchObject({ logged: 1, repeated: 0 });
  expect(await emit(Mode.STRUCTURED, asBytes(report('c')))).toMatchObject({ logged: 1, repeated: 0 });
  expect(await emit(Mode.BINARY, asBytes(report('d')))).toMatchObject({ logged: 1, repeated: 0 });
  expect(await emit(Mode.STRUCTURED, report('100%', { runId: 'e' }))).toMatchObject({ logged: 0, repeated: 1 });
  expect(await emit(Mode.BINARY, report('f', {}, { subject: undefined }))).toMatchObject({
    status: 400,
    errors: [{ document: 0, path: ['subject'], problem: 'is required' }],
  });
  expect(await logged()).toMatchObject(['a', '100%', 'c', 'd'].map((runId) => ({ node: 'n1', data: { runId } })));
});

it('decodes the headers of a binary event, and ignores them beside a structured one or a batch', async () => {
  const post = async (body, headers) => (await api.http('POST /v1/reports', body, headers)).body;
  const headers = {
    'ce-specversion': '1.0',
    'ce-id': 'caf%C3%A9',
    'ce-type': 'berth.run.finished',
    'ce-subject': '"n1"',
  };

  expect(await post(report('a').data, headers)).toMatchObject({ logged: 1 });
  expect(await post(report('café'), {})).toMatchObject({ repeated: 1 });
  expect(await post(report('b'), { ...headers, 'content-type': 'application/cloudevents+json' })).toMatchObject({
    logged: 1,
  });
  expect(await post([report('c')], headers)).toMatchObject({ logged: 1 });
});
