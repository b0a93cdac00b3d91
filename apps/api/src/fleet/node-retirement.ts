import { count, formatDuration } from '@berth/contracts';
import { obstacleToDeleting, type DeletionObstacle } from '@berth/placement';
import { ApiProblem } from '../http/problems';
import type { Precondition } from '../operator-events';
import type { PresentPlacement } from '../present-placement';

function inUse(node: string, obstacle: DeletionObstacle): ApiProblem {
  const detail =
    obstacle.code === 'holdsRuns'
      ? `Node ${node} holds ${count(obstacle.runs, 'run')}. Run \`berth drain ${node}\`, and then stop its agent. If the machine is gone, wait until the node is lost.`
      : `Node ${node} is alive, and would only come back. Stop its agent, or whatever reports for it, and ask again when it has been silent for ${formatDuration(obstacle.quietForMs)}.`;
  return new ApiProblem('inUse', detail);
}

/** Refuses a node that is alive or holds runs, and otherwise gives the condition for deleting it. */
export async function requireRetired(placement: PresentPlacement, node: string): Promise<Precondition> {
  const { obstacle, after } = await placement.lend(({ state, position }, nowMs) => ({
    obstacle: obstacleToDeleting(state, node, nowMs),
    after: position,
  }));
  if (obstacle) throw inUse(node, obstacle);
  const signsOfLife = [
    'berth.node.heard',
    'berth.node.recovered',
    'berth.run.assigned',
    'berth.run.reinstated',
  ] as const;
  return {
    after,
    conflicts: signsOfLife.map((type) => ({ type, data: { node } })),
    refusal: () => new ApiProblem('inUse', `Node ${node} has just come back. Stop its agent, and ask again.`),
  };
}
