import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { markedPath } from '../support/leftovers';

let cluster: Cluster;
let bin: string;

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false });
  bin = join(cluster.folder, 'bin');
  const nodeGroups = [
    { name: 'fast', nodeLabels: { disk: 'ssd' } },
    { name: 'none', nodeLabels: { disk: 'tape' } },
  ];
  await Promise.all([
    cluster.startAgent('n1', { args: ['--cpu', '32', '--memory', '16Gi', '--label', 'disk=ssd'] }),
    cluster.berth(['slurm', 'install', bin]),
    cluster.api.apply([{ kind: 'policy', placement: { nodeGroups, failFastPause: 0 } }]),
  ]);
});
afterAll(() => cluster?.stop());

const PRELUDE = `
poll() { until "$@" 2>/dev/null; do sleep 0.3; done; }
says() { want=$1; shift; [ "$("$@")" = "$want" ]; }
submit() { sbatch --parsable "$@"; }
ended() { poll says '' squeue -h -j "$1"; }
`;

/** Runs lines of shell in a folder of their own, and gives both streams as one. */
function shell(script: string, variables = {}): Promise<string> {
  const env = { PATH: `${bin}:${markedPath(cluster.folder)}`, BERTH_DATA: cluster.directory, ...variables };
  const options = {
    cwd: mkdtempSync(join(cluster.folder, 'work-')),
    env,
    timeout: 100_000,
    killSignal: 'SIGKILL',
  } as const;
  return new Promise((resolve) => {
    execFile('sh', ['-c', `exec 2>&1 </dev/null${PRELUDE}${script}`], options, (_, output) =>
      resolve(output.trimEnd()),
    );
  });
}
const lines = (...texts: string[]) => texts.join('\n');

describe.concurrent('on one cluster', () => {
  it('runs a script with its folder, arguments and variables, of which the log has none', async ({ expect }) => {
    const output = await shell(
      `mkdir sub; echo fed >sub/in
      printf '#!/bin/sh\\n#SBATCH -c 2 --mem=100 -J weak\\necho "$1|$PRIVATE|$SLURM_JOB_NAME|$SLURM_CPUS_ON_NODE|\${PWD##*/}"; cat; echo script-text >&2; exit 4' >job.sh
      id=$(submit -W -J 'a name' -D sub -i in -o %x.out -e %j.err job.sh '$(two words)'); echo "exit $?"
      cat 'sub/a name.out' sub/$id.err
      sacct -nP -j $id -o JobName,State,ExitCode,ReqMem,NodeList
      scontrol -o show job $id | grep -o 'JobState=[^ ]* Reason=[^ ]*'`,
      { PRIVATE: 'private-value' },
    );
    expect(output).toBe(
      lines(
        'exit 4',
        '$(two words)|private-value|a name|2|sub',
        'fed',
        'script-text',
        'a name|FAILED|4:0|100M|n1',
        'batch|FAILED|4:0||n1',
        'JobState=FAILED Reason=NonZeroExitCode',
      ),
    );
    expect(JSON.stringify(await cluster.events())).not.toMatch(/private-value|script-text/);
  });

  it('answers the calls of Nextflow, and learns by its process', async ({ expect }) => {
    const output = await shell(`
      task() { printf '#!/bin/bash\\n#SBATCH -J nf-ALIGN_(%s)\\n#SBATCH -o %s/%s.log\\n#SBATCH --no-requeue\\n#SBATCH --signal B:USR2@30\\n#SBATCH -c 1\\n#SBATCH -t 01:00:00\\n#SBATCH --mem 200M\\n#SBATCH -p fast\\n%s\\n' $1 "$PWD" $1 "$2"; }
      task s1 'echo out; echo err >&2' >.command.run
      a=$(sbatch .command.run | sed 's/^Submitted batch job //')
      b=$(task s2 'trap "echo 143 >.exitcode; exit" TERM; touch began; sleep 99 & wait' | sbatch | sed 's/.* //')
      status() { squeue --noheader -o '%i %t' -t all -p fast -u "$(id -un)" | sed -n "s/^$a /a /p; s/^$b /b /p" | sort | xargs; }
      poll test -e began; poll says 'a CD b R' status
      scancel $a $b; poll says 'a CD b CA' status
      cat s1.log .exitcode; squeue --only-job-state -h -t all -j $b -o %j`);
    expect(output).toBe(lines('out', 'err', '143', 'nf-ALIGN_(s2)'));
    const jobs = await cluster.api.list('jobs', { annotation: 'slurm.partition=fast' });
    expect(jobs.map(({ family, asked }) => [family, asked.nodeLabels])).toEqual(
      Array(2).fill(['ALIGN', { disk: 'ssd' }]),
    );
  });

  it('holds an array, cancels one task, and starts what depends on the rest', async ({ expect }) => {
    const output = await shell(`
      a=$(submit -H -a 1-5:2%1 -o %a.out --wrap 'echo $SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX')
      b=$(submit -d afterany:$a --wrap 'cat *.out >all; sacct -nPX -j $SLURM_JOB_ID -o JobName >>all' -o /dev/null)
      scancel \${a}_3
      poll says "\${a}_[1,5%1] JobHeldUser (null)" squeue -h -j $a -o '%i %r %E'
      poll says "Dependency afterany:\${a}_*(unfulfilled)" squeue -h -j $b -o '%r %E'
      scontrol release $a; ended $b; cat all
      sacct -nPX -j $a -o JobID,State | sed "s/^$a//; s/ by .*//"`);
    expect(output).toBe(lines('1/5', '5/5', 'wrap', '_1|COMPLETED', '_3|CANCELLED', '_5|COMPLETED'));
  });

  it('signals only the steps of a job, which then requeues itself, as submitit does', async ({ expect }) => {
    // Where one trap interrupts another, dash loses the status of the last command.
    const output = await shell(`
      cat >step.sh <<'END'
trap 'echo checkpoint; scontrol requeue $SLURM_JOB_ID; echo "requeue $?"' USR2
trap 'stopped=yes' TERM
echo "restarts \${SLURM_RESTART_COUNT-0}"; [ -n "$SLURM_RESTART_COUNT" ] && exit
touch began; until [ "$stopped" ]; do sleep 1 & wait; done
END
      id=$(submit -o log --signal=USR2@90 --open-mode=append --wrap '(trap "echo bystander" USR2; sleep 99 & wait) & srun --unbuffered -o %t.log bash step.sh')
      poll test -e began; scancel -s USR2 $id; ended $id
      cat 0.log; grep bystander log; sacct -nPX -j $id -o State`);
    expect(output.split('\n').filter((line) => !/signal|Terminated/.test(line))).toEqual([
      'restarts 0',
      'checkpoint',
      'requeue 0',
      'restarts 1',
      'COMPLETED',
    ]);
  });

  it('is the client of a job for srun, whose steps have their own tasks', async ({ expect }) => {
    const output = await shell(`
      echo piped | srun -Q sh -c 'cat; exit 3'; echo "exit $?"
      echo both | srun -Q -n2 -l sh -c 'echo "$(cat) $SLURM_STEP_ID $SLURM_PROCID"' | sort`);
    expect(output).toMatch(
      /^piped\nsrun: error: n1: task 0: Exited with exit code 3\nexit 3\n0: both 0 0\n1: both 0 1$/,
    );
  });

  it('gives the steps of a job their CPUs and GPUs in turn', async ({ expect }) => {
    // What a job with two CPUs and two GPUs is told.
    const job = {
      SLURM_JOB_ID: '1',
      SLURM_CPUS_ON_NODE: '2',
      CUDA_VISIBLE_DEVICES: 'a,b',
      BERTH_RUN_ID: 'r',
      BERTH_FILES: '.',
    };
    const output = await shell(
      `for step in 1 2 3; do srun --exclusive -c2 sh -c 'mkdir busy; sleep 0.2; rmdir busy; echo $SLURM_STEP_ID' & done | sort
      srun -n2 --gpus-per-task=1 -l printenv CUDA_VISIBLE_DEVICES | sort; srun -n3 true`,
      job,
    );
    expect(output).toMatch(/^0\n1\n2\n0: a\n1: b\n.*More processors requested than permitted$/);
  });

  it('refuses what no node could run, and says which flag is the cause', async ({ expect }) => {
    const output = await shell(
      `for flag in -pnope -pnone --mem=1T -G1 -wn2 -dafterok:99999; do sbatch $flag --wrap true; echo "exit $?"; done`,
    );
    const causes = [
      'which are main, fast, none',
      'has disk=tape',
      'has 1Ti of memory',
      'has 1 of any GPU',
      '--nodelist',
      '--dependency',
    ];
    expect(output.split(/exit 1\n?/)).toEqual([...causes.map((cause) => expect.stringContaining(cause)), '']);
  });

  it('shows a member their team as their account, and the node groups as partitions', async ({ expect }) => {
    const { token } = await cluster.api.call('issueToken', {
      params: { role: 'member', name: 'ada' },
      query: { team: 'bio' },
    });
    const output = await shell(
      `sinfo -o '%P %D %c %N'; sacctmgr -n -s list user "$(id -un)" format=account%5
      sbatch -A other --wrap true | tail -1; sbatch -H --mail-type=END --wrap true >id
      poll says 'bio PENDING' squeue -h -o '%a %T'; scancel --me; poll says '' squeue -h
      sacct -nP -j $(sed 's/.* //' id) -o Account`,
      { BERTH_API: cluster.connection.api, BERTH_TOKEN: token },
    );
    expect(output.split('\n')).toEqual([
      ...['PARTITION NODES CPUS NODELIST', 'main* 1 32 n1', 'fast 1 32 n1', 'none 0 0 ', '  bio '],
      expect.stringContaining('must be your own team, bio'),
      expect.stringContaining('Invalid account'),
      'sbatch: warning: --mail-type has no effect on Berth',
      'bio',
    ]);
  });
});

it('installs over its own files and no others', async () => {
  const taken = join(cluster.folder, 'taken');
  mkdirSync(taken);
  writeFileSync(join(taken, 'srun'), '#!/bin/sh\n');
  const [again, refused] = await Promise.all([bin, taken].map((folder) => cluster.berth(['slurm', 'install', folder])));
  expect([again.code, refused.code, refused.stderr]).toEqual([0, 2, expect.stringContaining('Berth did not write it')]);
});

it('takes a node group from a policy in the same request, and from then on from the log', async () => {
  const policy = { kind: 'policy', placement: { nodeGroups: [{ name: 'main', nodeLabels: { zone: 'a' } }] } };
  const service = { kind: 'service', name: 'web', command: ['true'], replicas: 0, nodeGroup: 'main' };
  await cluster.api.call('nodeGroups', {});
  await cluster.api.apply([{ ...service, nodeLabels: { disk: 'ssd' } }, policy]);

  await expect
    .poll(async () => (await cluster.api.list('services'))[0]?.template.nodeLabels)
    .toEqual({ zone: 'a', disk: 'ssd' });
  expect((await cluster.api.call('nodeGroups', {})).items).toEqual(policy.placement.nodeGroups);
  await expect(cluster.api.apply([{ ...service, nodeLabels: { zone: 'b' } }])).rejects.toThrow('no node with zone=b');
});
