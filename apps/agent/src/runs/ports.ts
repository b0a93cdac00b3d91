import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { errorCode } from '@berth/files';
import { rejected, StartFailure } from './verdicts';

/** The ports of live runs. A run may take a while to listen, and until then the system sees its port as free. */
export class Ports {
  private readonly taken = new Set<number>();

  async take(wanted: number | 'auto'): Promise<number> {
    let port = wanted === 'auto' ? await tryPort(0) : await checkFixed(wanted);
    while (wanted === 'auto' && this.taken.has(port)) port = await tryPort(0);
    this.keep(port);
    return port;
  }

  keep(port: number | undefined): void {
    if (port !== undefined) this.taken.add(port);
  }

  release(port: number | undefined): void {
    if (port !== undefined) this.taken.delete(port);
  }
}

/** Any other refusal is left for the run to meet: a container engine may bind a low port that the agent may not. */
async function checkFixed(port: number): Promise<number> {
  await tryPort(port).catch((error: unknown) => {
    if (errorCode(error) === 'EADDRINUSE') throw new StartFailure(rejected(`Port ${port} is in use on this node.`));
  });
  return port;
}

async function tryPort(wanted: number): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen(wanted);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
