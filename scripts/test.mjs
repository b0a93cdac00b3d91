// `npm test [-- VITEST ARGS…]` sets everything up, runs the tests, and ends with their counts.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildAndGetServers, root } from './checkout.mjs';

// The tests start servers of their own, whichever ones the user's variables name.
delete process.env.BERTH_DATABASE_URL;
delete process.env.BERTH_NATS_URL;
buildAndGetServers();

const reportFile = join(root, '.cache', `test-report-${process.pid}.json`);
const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${reportFile}`];
const vitest = ['node_modules/vitest/vitest.mjs', 'run', ...reporters, ...process.argv.slice(2)];
const { status } = spawnSync(process.execPath, vitest, { cwd: root, stdio: 'inherit' });

const files = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')).testResults : [];
rmSync(reportFile, { force: true });
const countOf = (tests, wanted) => tests.filter((test) => test.status === wanted).length;
const tests = files.flatMap((file) => file.assertionResults);
const [passed, failedTests] = [countOf(tests, 'passed'), countOf(tests, 'failed')];
const skipped = tests.length - passed - failedTests;

// A file that does not load, or an error outside every test, must not read as "0 failed".
const brokenFiles = files.filter((file) => file.status === 'failed' && !countOf(file.assertionResults, 'failed'));
const failed = Math.max(failedTests + brokenFiles.length, status === 0 ? 0 : 1);

console.log(`${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ''}`);
process.exitCode = failed ? 1 : 0;
