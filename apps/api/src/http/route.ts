import {
  plainWording,
  requestParts,
  type AnswerOf,
  type InputOf,
  type RequestPart,
  type Route,
} from '@berth/contracts';
import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  SetMetadata,
  type ExecutionContext,
} from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import { ApiProblem } from './problems';

const ROUTE = Symbol('Route');

/** Somebody who sends an option that a route does not know must not have the change made without it. */
const nothing = z.strictObject({}, 'is not taken by this route').optional();

/** A checked request. `actor` is the name of the caller's token, `ownTeam` the team that a member is kept to, and `ownUser` its Unix user. */
export type Call<R extends Route> = InputOf<R> & { actor: string; ownTeam?: string; ownUser?: string };

type HandlerDecorator<R extends Route> = <Handler extends (call: Call<R>, ...rest: never[]) => Promise<AnswerOf<R>>>(
  target: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Handler>,
) => void;

/** Makes a method the handler of a route. The compiler holds it to the route's request and answer. */
export function Serves<R extends Route>(route: R): HandlerDecorator<R> {
  const mapping = RequestMapping({ method: RequestMethod[route.method], path: route.path });
  const decorate: HandlerDecorator<R> = applyDecorators(mapping, HttpCode(200), SetMetadata(ROUTE, route));
  return (target, key, descriptor) => {
    // A handler that needs nothing of its call must still refuse a parameter that its route does not take.
    if (descriptor.value?.length === 0) Checked()(target, key, 0);
    decorate(target, key, descriptor);
  };
}

function check(route: Route, part: RequestPart, request: FastifyRequest): unknown {
  const parsed = (route[part] ?? nothing).safeParse(request[part], { error: plainWording });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const key = issue?.code === 'unrecognized_keys' ? issue.keys[0] : issue?.path[0];
  throw new ApiProblem('invalidRequest', `${String(key ?? part)}: ${issue?.message ?? 'is invalid'}`);
}

/** The handler's `Call`, checked against the route that it serves. */
export const Checked = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const route = Reflect.getMetadata(ROUTE, context.getHandler()) as Route;
  const request = context.switchToHttp().getRequest<FastifyRequest>();
  const parts = Object.fromEntries(requestParts.map((part) => [part, check(route, part, request)]));
  const ownTeam = request.caller?.team;
  const { team = ownTeam } = (parts.query ?? {}) as { team?: string };
  if (ownTeam !== undefined && team !== ownTeam)
    throw new ApiProblem('forbidden', `team: must be your own, ${ownTeam}, or be left out`);
  return { ...parts, actor: request.caller?.name, ownTeam, ownUser: request.caller?.user };
});
