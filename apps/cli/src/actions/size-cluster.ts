import { count, InputError } from '@berth/contracts';
import {
  assessCluster,
  clusterHeadline,
  clusterPage,
  containerColumns,
  patchOf,
  readHistory,
  totalFigures,
  type ClusterAdvice,
} from '@berth/traces/containers';
import { redrawLine } from '../display/progress';
import { table } from '../display/table';
import { printAnswer, say } from '../display/terminal';
import { checkPagePath } from '../flags/page-path';
import { scopeOf, serverOf, type PrometheusFlags } from '../flags/prometheus';
import { saveFile } from '../save-file';

export interface SizeClusterOptions extends PrometheusFlags {
  patch?: string;
  html?: string;
  json?: boolean;
}

function linesOf(advice: ClusterAdvice): string[] {
  return [
    `${clusterHeadline(advice)}:`,
    '',
    ...table(containerColumns, advice.containers),
    '',
    ...Object.entries(totalFigures(advice)).map(([label, figure]) => label.padEnd(11) + figure),
  ];
}

function checkOutputs({ html, patch, ca }: SizeClusterOptions): void {
  const others = [patch, ca].filter((file) => file !== undefined);
  if (html !== undefined) checkPagePath(html, others);
  if (patch !== undefined && !patch.endsWith('.sh')) {
    throw new InputError({
      where: { key: '--patch' },
      problem: 'writes a script of kubectl commands, so its name must end in .sh',
    });
  }
}

export async function sizeCluster(options: SizeClusterOptions): Promise<void> {
  checkOutputs(options);
  const [scope, server] = [scopeOf(options), await serverOf(options)];
  const show = (line: string): void => {
    if (process.stderr.isTTY) redrawLine(line);
  };
  const history = await readHistory(server, scope, (subject) => show(`Reading ${subject}…`)).finally(() => show(''));
  const advice = assessCluster(history);

  await printAnswer(advice, linesOf(advice), options);
  advice.notes.forEach(say);
  if (options.html !== undefined) await saveFile(options.html, clusterPage(advice, history));
  if (options.patch === undefined) return;
  const { workloads, text } = patchOf(advice.containers);
  await saveFile(options.patch, text);
  say(
    workloads === 0
      ? `There is nothing to patch, so ${options.patch} holds no workload.`
      : `${options.patch} patches ${count(workloads, 'workload')}, whose pods are then replaced. Try it first: sh ${options.patch} --dry-run=server`,
  );
}
