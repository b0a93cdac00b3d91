import { InputError } from '@berth/contracts';
import type { Demand } from './demand';
import type { NodeType } from './node-type';
import { plan, type Plan, type Progress } from './plan';
import type { Rules } from './rules';

/** How one node size fared. One that cannot take the work at all has a `problem`, and no figures. */
export interface Alternative extends NodeType, Partial<Pick<Plan, 'nodeCount' | 'lowerBound' | 'survives' | 'cost'>> {
  problem?: string;
}

export interface ComparedPlan extends Plan {
  /** Every size that was given, the chosen one first. Absent if there was only one. */
  comparison?: Alternative[];
}

/** The cheapest plan that holds, of one for each node size. Without prices, the one with fewest nodes. */
export function cheapestPlan(
  demand: Demand,
  types: readonly NodeType[],
  rules: Rules,
  report?: (progress: Progress) => void,
): ComparedPlan {
  const plans: Plan[] = [];
  const refusals: { type: NodeType; error: InputError }[] = [];
  for (const type of types) {
    try {
      plans.push(plan(demand, type, rules, report));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refusals.push({ type, error });
    }
  }

  plans.sort(
    (a, b) => Number(b.survives) - Number(a.survives) || (a.cost ?? 0) - (b.cost ?? 0) || a.nodeCount - b.nodeCount,
  );
  const [best] = plans;
  if (!best) throw new InputError(...refusals.flatMap(({ error }) => error.problems));
  if (types.length === 1) return best;

  const comparison = [
    ...plans.map(({ node: { name, size, price }, nodeCount, lowerBound, survives, cost }) => {
      return { name, size, price, nodeCount, lowerBound, survives, cost };
    }),
    ...refusals.map(({ type, error }) => ({ ...type, problem: error.problems[0]?.problem })),
  ];
  return { ...best, comparison };
}
