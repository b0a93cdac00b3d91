import { isIPv6, type AddressInfo } from 'node:net';
import { InputError, KiB, limits, messageOf, routes, sessionLimits } from '@berth/contracts';
import { nestLogger, type Logger } from '@berth/service-runtime';
import type { DynamicModule, NestApplicationOptions } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Tokens } from '../credentials/tokens';
import type { ProgressWatch } from '../progress-watch';
import type { RunTokens } from '../run-tokens/run-tokens';
import { authenticate, checkSite } from './access';
import { Allowances, type Rate } from './allowances';
import { parseBody } from './json-body';
import { ApiProblem, ProblemFilter, sendProblem } from './problems';
import { SharedAnswers } from './shared-answers';

const SMALL_BODY_BYTES = 64 * KiB;
const LARGE_BODY_BYTES = new Map<string, number>([
  [routes.apply.path, limits.applyBytes],
  [routes.preview.path, limits.applyBytes],
  // In JSON, a byte may take six.
  [routes.setSecret.path, 7 * limits.secretBytes],
  [routes.reports.path, limits.reportsBytes],
  [routes.sessionInput.path, 2 * sessionLimits.pieceBytes],
]);
/** A character of an id takes up to nine in a URL. */
const MAX_PARAM_LENGTH = 9 * limits.idLength;
const CLOSE_WITHIN_MS = 2000;

/** PEM text. */
export interface KeyPair {
  cert: string;
  key: string;
  /** What clients must trust, unless the system does. */
  ca?: string;
}

interface ServerOptions {
  host: string;
  port: number;
  tls?: KeyPair;
  tokens: Tokens;
  runTokens: RunTokens;
  progress: ProgressWatch;
  rate?: Rate;
  logger: Logger;
}

function createAdapter({ host, tls, tokens, runTokens, progress, rate }: ServerOptions): FastifyAdapter {
  const access = { tokens, runTokens, allowances: new Allowances(rate), listensOn: host };
  const shared = new SharedAnswers(progress);
  const adapter = new FastifyAdapter({
    ...(tls && { https: { cert: tls.cert, key: tls.key } }),
    bodyLimit: SMALL_BODY_BYTES,
    routerOptions: { maxParamLength: MAX_PARAM_LENGTH },
    return503OnClosing: false,
    skipMiddie: true,
    frameworkErrors: (error: FastifyError, _: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, new ApiProblem('invalidRequest', error.message)),
  });
  const fastify = adapter.getInstance();
  fastify.addHook('onRoute', (route) => {
    route.bodyLimit = LARGE_BODY_BYTES.get(route.url) ?? route.bodyLimit;
  });
  // A hook rather than a Nest guard, which would run only after a stranger's body had been read and parsed.
  fastify.decorateRequest('caller');
  fastify.addHook('onRequest', async (request, reply) => {
    checkSite(request, host);
    await authenticate(request, reply, access);
    await shared.serve(request, reply);
  });
  fastify.addHook('onSend', (_, reply, payload, done) => {
    shared.note(reply, payload);
    done();
  });
  // Every body is JSON, whatever it is labelled: `curl -d` calls it a form.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_: FastifyRequest, body: Buffer) =>
    Promise.resolve(body).then(parseBody),
  );
  return adapter;
}

export async function listen(
  module: DynamicModule,
  options: ServerOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  const { host, port, tls, logger } = options;
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class.
  const settings: NestApplicationOptions = { logger: nestLogger(logger), bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(module, createAdapter(options), settings);
  await app.useGlobalFilters(new ProblemFilter(logger)).init();
  try {
    await app.listen(port, host);
  } catch (error) {
    throw new InputError({
      problem: `The API cannot listen on port ${port} of ${host}: ${messageOf(error)}.`,
      hint: 'Stop whatever holds the port, or choose another.',
    });
  }

  const server = app.getHttpServer();
  return {
    url: `${tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_WITHIN_MS);
      await app.close();
      clearTimeout(deadline);
    },
  };
}
