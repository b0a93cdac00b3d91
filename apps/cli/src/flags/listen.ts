import { isIP } from 'node:net';
import { InvalidArgumentError, Option, type Command } from 'commander';

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.');
}

export function parseHost(text: string): string {
  const host = text.toLowerCase().replace(/^\[(.*)\]$/, '$1');
  if (isIP(host) || (/^\w[\w.-]{0,252}$/.test(host) && /[a-z]/.test(host))) return host;
  throw new InvalidArgumentError('It must be an IP address or a host name, with no port.');
}

/** `8600`, which is on loopback, `10.0.0.1:53` or `[fd00::1]:53`. */
function parseDnsAddress(text: string): { host: string; port: number } {
  const [, written = '127.0.0.1', port = ''] = /^(?:(\[.*\]|[^:]*):)?(\d{1,5})$/.exec(text) ?? [];
  const host = written.replace(/^\[(.*)\]$/, '$1');
  if (isIP(host) && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new InvalidArgumentError('It must be a port, such as 8600, or an IP address and a port, such as 10.0.0.1:53.');
}

/** The flags that `up` and `serve` share. */
export function addListenOptions(command: Command): void {
  const insecure = new Option('--insecure', 'go without TLS, so that the network can read every credential');
  command
    .option('--listen <address>', 'the address to listen on, or 0.0.0.0 for all (default: 127.0.0.1)', parseHost)
    .option('--advertise <host>', 'the name or address by which other machines reach this one', parseHost)
    .option('--tls-cert <file>', 'a certificate and its chain, as PEM (default: one that Berth makes)')
    .option('--tls-key <file>', 'the key of that certificate')
    .option('--tls-ca <file>', 'the private authority that signed it, for nodes and their runs to trust')
    .option(
      '--dns <address:port>',
      'answer DNS for SERVICE.service.berth there, to anyone (default: nowhere)',
      parseDnsAddress,
    )
    .addOption(insecure.conflicts(['tlsCert', 'tlsKey', 'tlsCa']));
}
