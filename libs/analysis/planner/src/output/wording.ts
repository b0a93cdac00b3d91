import { count } from '@berth/contracts';
import { describeLoad, formatAmount } from '../amounts';
import type { Alternative } from '../compare';
import {
  isUnabsorbed,
  type Breach,
  type Failure,
  type FailureCheck,
  type Fullness,
  type Unabsorbed,
} from '../failures/check';
import type { Load, Resource } from '../load';
import type { Plan } from '../plan';
import type { Report } from '../report';
import type { Rules } from '../rules';

/* The sentences that the terminal and the page share. */

export function headline({ nodeCount, rules, fits, survives, lowerBound, node }: Plan): string {
  const fleet = `${count(nodeCount, 'node')} of ${describeType(node)}`;
  if (rules.nodes === undefined) return fleet;
  if (survives) return `Yes: the work holds on ${fleet}`;
  const doubt = nodeCount >= lowerBound ? ', in any arrangement that was found' : '';
  return `No: the work does not ${fits ? 'survive' : 'fit'} on ${fleet}${doubt}`;
}

export function describeType({ name, size }: Alternative): string {
  return name === undefined ? describeLoad(size) : `${name} (${describeLoad(size)})`;
}

/** Each label, and what the plan has to say under it. */
export function summary(report: Report): [label: string, text: string][] {
  const { totals, node, rules, lowerBound, gap, added, daemons, cost, fleet, packedNodes } = report;
  const fill = `${rules.fillPercent}% of the ${describeLoad({ ...node.allocatable, pods: 0 })} left after the reserve`;
  const forMinimum = rules.nodes === undefined && rules.minNodes > packedNodes;
  const lines = {
    Work: `${count(totals.pods, 'pod')}: ${describeLoad({ ...totals, pods: 0 })}`,
    Usable: `${describeLoad(node.usable)} on each node, ${fill}`,
    Daemons: daemons.length > 0 && `${describeLoad(node.daemons)} on each node`,
    'Lower bound': count(lowerBound, 'node') + describeGap(gap),
    Minimum: forMinimum && `${count(rules.minNodes, 'node')}, though the work fits on ${packedNodes}`,
    'Best packing': !report.fits && count(packedNodes, 'node'),
    Failures: report.fits && verdict(report, rules),
    Added:
      added &&
      `${count(added.nodes, 'node')} for failures${added.for ? `: with fewer, ${describeStranded(added.for)}` : ''}`,
    Cost: cost !== undefined && `${cost}, at ${node.price ?? 0} a node`,
    'Fleet today': fleet && `${count(fleet.nodeCount, 'node')}; ${verdict(fleet, rules)}`,
  };
  return Object.entries(lines).flatMap(([label, text]) => (text ? [[label, text] as [string, string]] : []));
}

function describeGap(gap: number | undefined): string {
  if (gap === undefined) return '';
  return gap === 0 ? '; gap 0, so no plan is smaller' : `; gap ${gap}`;
}

function verdict({ failures, sampled }: FailureCheck, { survive }: Rules): string {
  const unabsorbed = failures.filter(isUnabsorbed);
  if (unabsorbed[0])
    return `${unabsorbed.length} of ${failures.length} not absorbed; ${describeStranded(unabsorbed[0])}`;
  if (failures.length === 0) return 'no failure was checked';

  const sets = failures.filter(({ zone }) => zone === undefined).length;
  const sample = sampled ? ` (in a sample of ${sets} sets)` : '';
  const losses = [
    sets > 0 && `any ${survive === 1 ? 'one node' : `${survive} nodes`}${sample}`,
    sets < failures.length && 'any zone',
  ];
  const breaking = failures.filter((failure) => failure.absorbed && failure.breaches.length > 0).length;
  const breaches = breaking > 0 ? `; spread limits give way in ${breaking} of ${count(failures.length, 'case')}` : '';
  return `survives the loss of ${losses.filter(Boolean).join(' or ')}${breaches}`;
}

function describeStranded(failure: Unabsorbed): string {
  return `the loss of ${describeLoss(failure)} leaves ${failure.stranded} without room`;
}

export function describeLoss({ zone, lost }: Failure): string {
  return zone === undefined ? lost.join(', ') : `${zone} (${count(lost.length, 'node')})`;
}

export function describeFullness({ cpuPercent, memoryPercent }: Fullness): string {
  return `${Math.round(cpuPercent)}% CPU, ${Math.round(memoryPercent)}% memory`;
}

export function describeBreach({ app, count, node, limit }: Breach): string {
  return `${count} of ${app} on ${node} (limit ${limit})`;
}

/** `6.5 (41%)`, of what the reserve leaves. */
export function describeUse(resource: Resource, used: Load, allocatable: Load): string {
  const amount = formatAmount(resource, used[resource]);
  const capacity = allocatable[resource];
  return capacity === Infinity ? amount : `${amount} (${Math.round((100 * used[resource]) / capacity)}%)`;
}
