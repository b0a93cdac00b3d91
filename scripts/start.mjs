// `npm start [-- FLAGS OF berth up]` sets everything up, starts Berth, and takes a small job through it.
import { execFile, fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { buildAndGetServers, program, root } from './checkout.mjs';

const EXAMPLE = 'examples/hello.yaml';
const PATIENCE_MS = 60_000;

// The example is for the cluster that starts here, not for one that these variables may name.
const { BERTH_API, BERTH_TOKEN, ...env } = process.env;

async function berth(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [program, ...args], { cwd: root, env });
  return stdout;
}

async function show(...args) {
  console.log(`\n$ npx berth ${args.join(' ')}\n${(await berth(...args)).trimEnd()}`);
}

async function runExample() {
  const since = new Date().toISOString();
  await show('get', 'nodes');
  await show('apply', '-f', EXAMPLE);

  const deadline = Date.now() + PATIENCE_MS;
  let job;
  do {
    await sleep(500);
    job = JSON.parse(await berth('get', 'jobs', '--workload', 'hello', '--json')).at(-1);
  } while (!job.finishedAt && Date.now() < deadline);

  await show('events', '--decisions', '--since', since);
  await show('get', 'runs', '--job', job.id);
  console.log("\nBerth stays up until Ctrl-C. In another terminal, try:\n  npx berth run --wait -- sh -c 'echo hi'");
}

buildAndGetServers();

let stopping = false;
const up = fork(program, ['up', ...process.argv.slice(2)], { env });
up.once('exit', (code) => process.exit(code ?? 1));
up.once('message', () =>
  runExample().catch((error) => {
    if (!stopping) console.error(`The example did not run: ${error.message}`);
  }),
);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    stopping = true;
    up.kill(signal);
  });
}
