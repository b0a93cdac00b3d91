import type { IncomingHttpHeaders } from 'node:http';
import {
  count,
  limits,
  parsePostedReports,
  routes,
  sources,
  type DocumentProblem,
  type Reported,
} from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Headers, Inject } from '@nestjs/common';
import { postedEvents } from '../http/cloud-events';
import { ApiProblem, problemLine } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';

@Controller()
export class ReportsController {
  constructor(@Inject(EventLog) private readonly log: EventLog) {}

  @Serves(routes.reports)
  async report(
    @Checked() { body, actor }: Call<typeof routes.reports>,
    @Headers() headers: IncomingHttpHeaders,
  ): Promise<Reported> {
    const events = postedEvents(body, headers);
    if (events.length > limits.reportsPerRequest) {
      const excess = `${events.length} reports are past the limit of ${limits.reportsPerRequest} at once.`;
      throw new ApiProblem('tooLarge', `${excess} Send them in parts.`);
    }
    const parsed = parsePostedReports(events);
    if (!parsed.ok) throw new ApiProblem('invalidRequest', describe(parsed.problems), parsed.problems);

    const entries = parsed.reports.map(({ id, report }) => ({
      ...report,
      id,
      source: sources.node(report.node),
      actor,
    }));
    const appended = await this.log.append(entries);
    if (appended.status !== 'appended') throw new Error('The log refused an append that has no writer and no key.');
    return { position: appended.position, logged: appended.count, repeated: events.length - appended.count };
  }
}

/** Words the first problems. `errors` has them all. */
function describe(problems: DocumentProblem[]): string {
  const lines = problems.slice(0, limits.problems).map(problemLine);
  return [...lines, `Nothing was logged. Mend ${count(problems.length, 'report')}, and send all of them again.`].join(
    '\n',
  );
}
