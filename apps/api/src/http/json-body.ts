import { isUtf8 } from 'node:buffer';
import { limits, messageOf, nestsDeeperThan } from '@berth/contracts';
import { ApiProblem } from './problems';

export function parseBody(body: Buffer): unknown {
  if (body.length === 0) return undefined;
  if (!isUtf8(body)) throw new ApiProblem('invalidRequest', 'The body is not UTF-8 text.');
  const text = new TextDecoder().decode(body);
  if (nestsDeeperThan(text, limits.nesting)) {
    throw new ApiProblem('invalidRequest', `The body nests deeper than the limit of ${limits.nesting} levels.`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ApiProblem('invalidRequest', `The body is not JSON: ${messageOf(error)}.`);
  }
}
