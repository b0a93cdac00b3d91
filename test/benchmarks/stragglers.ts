// The redundancy policies in the simulator, against the figures of arXiv 1906.05345 and Berth's own targets.
// npm run bench -- stragglers [paper] [learned] [auto] [between] [replicated] [speed] [training]
import type { RedundancyPolicyName } from '@berth/contracts';
import { firstCheckpoint, PAPER_MODEL, runTrial, Trainer, type Model } from '@berth/simulator';

/** No setting was chosen on these seeds. */
const RUNS = { seed: 1, runs: 4, jobs: 40_000 };

const TARGET_LOADS = [0.3, 0.5, 0.7, 0.8, 0.9];
const AUTO_TARGETS = { pareto: [1.19, 1.265, 1.47, 1.64, 1.98], dolly: [1.6, 1.9, 3.1, 4.3, 6.1] };
const LAWS = ['pareto', 'dolly'] as const;

function slowdown(policy: RedundancyPolicyName, changes: Partial<Model>, given = {}) {
  const { meanSlowdown, standardError, law, mode, load } = runTrial(
    policy,
    { ...PAPER_MODEL, ...changes },
    RUNS,
    given,
  );
  return {
    mean: meanSlowdown,
    text: `${policy}, ${law}, ${mode}, ${load}: ${meanSlowdown.toFixed(3)} ± ${standardError.toFixed(3)}`,
  };
}

function verdict(text: string, wanted: string, isMet: boolean): void {
  console.log(`${text.padEnd(50)} ${wanted.padEnd(36)} ${isMet ? 'met' : 'MISSED'}`);
  if (!isMet) process.exitCode = 1;
}

function atMost(target: number, ...trial: Parameters<typeof slowdown>): void {
  const { mean, text } = slowdown(...trial);
  verdict(text, `at most ${Number(target.toFixed(3))}`, mean <= target);
}

/** Processor time, which other programs disturb less than the clock's. */
function cpuSeconds(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

const parts: Record<string, () => void> = {
  paper() {
    const cases = [
      ['none', 'pareto', 0.7, 1.999],
      ['small', 'pareto', 0.6, 1.484],
      ['relaunch', 'pareto', 0.5, 1.969],
      ['none', 'dolly', 0.5, 6.742],
    ] as const;
    for (const [policy, law, load, paper] of cases) {
      const { mean, text } = slowdown(policy, { law, load });
      verdict(text, `within 2% of ${paper}`, Math.abs(mean / paper - 1) <= 0.02);
    }
  },
  learned() {
    atMost(1.354, 'learned', { load: 0.5 });
    atMost(1.584, 'learned', { load: 0.7 });
  },
  auto() {
    for (const law of LAWS) TARGET_LOADS.forEach((load, at) => atMost(AUTO_TARGETS[law][at], 'auto', { law, load }));
  },
  /** Held to the straight line between the targets on either side. */
  between() {
    for (const law of LAWS) {
      [0.4, 0.6].forEach((load, at) =>
        atMost((AUTO_TARGETS[law][at] + AUTO_TARGETS[law][at + 1]) / 2, 'auto', { law, load }),
      );
    }
  },
  replicated() {
    for (const law of LAWS) {
      for (const load of TARGET_LOADS) {
        const [auto, speculate, none] = (['auto', 'speculate', 'none'] as const).map((policy) =>
          slowdown(policy, { law, load, mode: 'replicated' }),
        );
        const others = `speculate ${speculate.mean.toFixed(3)}, none ${none.mean.toFixed(3)}`;
        verdict(auto.text, others, auto.mean < speculate.mean && auto.mean <= none.mean);
      }
    }
  },
  speed() {
    for (const [policy, law] of [
      ['none', 'pareto'],
      ['auto', 'pareto'],
      ['auto', 'dolly'],
    ] as const) {
      const [once, tenfold] = [40_000, 400_000].map((jobs) =>
        cpuSeconds(() => runTrial(policy, { ...PAPER_MODEL, law }, { seed: 1, runs: 1, jobs })),
      );
      verdict(`${policy}, ${law}, 40,000 jobs: ${once.toFixed(2)} s of CPU`, 'under 2 s', once < 2);
      verdict(
        `${policy}, ${law}, 400,000 jobs: ${tenfold.toFixed(2)} s of CPU`,
        'at most 13 times that',
        tenfold <= 13 * once,
      );
    }
  },
  training() {
    let network;
    const seconds = cpuSeconds(() => {
      const trainer = new Trainer(firstCheckpoint({ ...PAPER_MODEL, load: 0.7 }, 2, 2));
      trainer.train(200);
      ({ network } = trainer.checkpoint());
    });
    verdict(`200 episodes from a new seed: ${seconds.toFixed(1)} s of CPU`, 'at most 300 s', seconds <= 300);
    atMost(1.584, 'learned', { load: 0.7 }, { network });
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
  if (!(name in parts)) throw new Error(`The parts are ${Object.keys(parts).join(', ')}.`);
  console.log(`\n${name}`);
  parts[name]();
}
