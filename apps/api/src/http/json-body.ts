import { isUtf8 } from 'node:buffer';
import { limits, messageOf, nestsDeeperThan } from '@berth/contracts';
import { ApiProblem } from './problems';

export function parseBody(body: Buffer): unknown {
  return body.length === 0 ? undefined : parseJson(body, 'The body');
}

/** `what` begins the sentence of a refusal. */
export function parseJson(bytes: Buffer, what: string): unknown {
  if (!isUtf8(bytes)) throw new ApiProblem('invalidRequest', `${what} is not UTF-8 text.`);
  const text = new TextDecoder().decode(bytes);
  if (nestsDeeperThan(text, limits.nesting)) {
    throw new ApiProblem('invalidRequest', `${what} nests deeper than the limit of ${limits.nesting} levels.`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ApiProblem('invalidRequest', `${what} is not JSON: ${messageOf(error)}.`);
  }
}
