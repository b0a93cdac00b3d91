// `npm run record-logs` records simulation logs for today's decider versions, which the tests verify from then on.
import { fileURLToPath } from 'node:url';
import { bundle } from './bundle.mjs';

const output = new URL('../.cache/sample-logs.js', import.meta.url);
await bundle({ entryPoints: ['test/simulation/sample-logs.ts'], outfile: fileURLToPath(output) });
const { recordSamples } = await import(output.href);
recordSamples();
