import { runtime } from '@berth/contracts';
import * as z from 'zod';
import { printAnswer } from '../display/terminal';
import { runChecks } from '../doctor/check';
import { clusterChecks, machineChecks, nodeChecks } from '../doctor/checklists';
import { Cluster } from '../doctor/cluster';
import { Node, type NodeFlags } from '../doctor/node';
import { linesOf, reportOn, type Report } from '../doctor/report';
import { exitCodes } from '../failure';
import { checkFlags, refuseFlags } from '../flags/check';
import { splitList } from '../flags/repeated';

const path = z.string().min(1).optional();
const doctorFlags = z.object({
  join: path,
  stateDir: path,
  cgroup: path,
  runtimes: z.string().transform(splitList).pipe(z.array(runtime)).optional(),
  json: z.boolean().optional(),
});
export type DoctorFlags = z.input<typeof doctorFlags>;

export async function doctor(given: DoctorFlags): Promise<never> {
  const { json, join, ...ofAgent } = checkFlags(doctorFlags, given);
  if (join === undefined) refuseFlags(ofAgent, 'is about a node, so it needs --join.');
  const report = await (join === undefined ? examineCluster() : examineNode({ join, ...ofAgent }));
  process.exitCode = report.status === 'failure' ? exitCodes.no : exitCodes.done;
  await printAnswer(report, linesOf(report, process.stdout.columns), { json });
  // A connection to a frozen server cannot be closed in good time.
  process.exit();
}

async function examineCluster(): Promise<Report> {
  const cluster = new Cluster();
  const join = cluster.localJoinFile;
  const findings = await Promise.all([
    runChecks(clusterChecks, cluster),
    join === undefined ? [] : runChecks(machineChecks, new Node({ join })),
  ]);
  return reportOn(cluster.title, findings.flat());
}

async function examineNode(flags: NodeFlags): Promise<Report> {
  return reportOn(`the node of ${flags.join}`, await runChecks(nodeChecks, new Node(flags)));
}
