import { askNode } from '@berth/bus';
import { outputAnswer, routes, type OutputPiece, type OutputRequest } from '@berth/contracts';
import { Controller, Inject } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { BUS } from '../connections';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { maySee } from '../members/sight';
import { notFound, ReadModels } from '../read-models';

const ANSWER_WITHIN_MS = 5000;

/** A run's output passes through from its node, and is kept nowhere on the way. */
@Controller()
export class OutputController {
  constructor(
    @Inject(BUS) private readonly bus: NatsConnection,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  @Serves(routes.output)
  async output(@Checked() { params: { id }, query, ownTeam }: Call<typeof routes.output>): Promise<OutputPiece> {
    const run = await this.models.run(id, query.node);
    if (!maySee(ownTeam, run)) throw notFound('runs', id);
    const { node, ...wanted } = query;
    const request: OutputRequest = { runId: id, ...wanted };
    const reply = await askNode(this.bus, run.node, 'readOutput', request, ANSWER_WITHIN_MS);

    const { data: answer } = outputAnswer.safeParse(reply.status === 'answered' ? reply.answer : undefined);
    const file = run.outputFiles?.[query.stream];
    const kept = file === undefined ? '' : ` The run wrote it to ${file} there.`;
    if (!answer) {
      throw new ApiProblem(
        'nodeUnreachable',
        `The output of ${id} is on node ${run.node}, which does not serve it.${kept}`,
      );
    }
    if ('error' in answer) throw new ApiProblem('noOutput', `Node ${run.node} has no output of ${id}.${kept}`);
    return answer;
  }
}
