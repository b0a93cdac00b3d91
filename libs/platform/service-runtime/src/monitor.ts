import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { InputError, messageOf } from '@berth/contracts';
import type { Address, RunningApp } from './app';
import type { Logger } from './logger';
import { expose } from './metrics/exposition';
import type { Family } from './metrics/family';

export { ofThisProcess } from './metrics/process';

interface Monitored {
  logger: Logger;
  /** The reason that `/readyz` gives with a 503, or undefined if the process is ready. */
  whyNotReady(): Promise<string | undefined>;
  families(): Family[];
}

interface Answer {
  status: number;
  contentType: string;
  text: string;
}

function json(status: number, body: { status: string; detail?: string }): Answer {
  return { status, contentType: 'application/json', text: JSON.stringify(body) };
}

async function answer({ url = '' }: IncomingMessage, service: Monitored): Promise<Answer> {
  switch (url.split('?')[0]) {
    case '/metrics':
      return { status: 200, ...(await expose(service.families())) };
    case '/healthz':
      return json(200, { status: 'ok' });
    case '/readyz': {
      const detail = await service.whyNotReady();
      return detail === undefined ? json(200, { status: 'ok' }) : json(503, { status: 'unavailable', detail });
    }
    default:
      return json(404, { status: 'notFound', detail: 'A service serves only /metrics, /healthz and /readyz.' });
  }
}

/** Serves a service's own metrics and health. They name no node or workload, and need no token. */
export async function startMonitor({ host, port }: Address, service: Monitored): Promise<RunningApp> {
  const { logger } = service;
  const server = createServer((request, response) => {
    answer(request, service).then(
      ({ status, contentType, text }) => response.writeHead(status, { 'content-type': contentType }).end(text),
      (error: unknown) => {
        logger.error({ err: error }, 'A request failed.');
        response.writeHead(500).end();
      },
    );
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new InputError({
      problem: `The service cannot listen on port ${port} of ${host}: ${messageOf(error)}.`,
      hint: 'Stop whatever holds the port, or choose another.',
    });
  }
  logger.info({ listening: server.address() }, 'Serving /metrics, /healthz and /readyz.');
  return {
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
