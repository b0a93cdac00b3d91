import * as z from 'zod';
import { nodeId } from './fields';

/** What `berth token node` writes and `berth agent --join` reads: all that a node needs, and no more. */
export const joinFile = z.object({
  version: z.literal(1),
  node: nodeId,
  /** A `nats://` URL with the node's own user and password inside. */
  nats: z.url(),
});
export type JoinFile = z.infer<typeof joinFile>;
