import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { startQemu } from './qemu';

/* A guest that is an ordinary Debian server, as an operator has it before opening the manual. */

const repository = fileURLToPath(new URL('../..', import.meta.url));
const cache = join(repository, '.cache/guest');
const installed = join(cache, 'installed');

const PACKAGES = [
  ...['systemd-sysv', 'dbus', 'udev', 'kmod', 'sudo', 'curl', 'openssl', 'busybox-static', 'postgresql', 'nats-server'],
  ...['docker.io', 'docker-cli', 'docker-compose', 'iptables', 'linux-image-cloud-amd64', 'tiny-initramfs'],
];

/** Runs each line from the second serial port as a script, and answers with a line: its exit code and its output. */
const SHELL = `exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r script <&3; do
  bash -ec "$(echo "$script" | base64 -d)" </dev/null >/run/output 2>&1 3>&-
  echo "$? $(base64 -w0 /run/output)" >&3
done`;

const SHELL_UNIT = `[Service]
Environment=HOME=/root
WorkingDirectory=/srv/berth
ExecStart=/bin/bash /srv/shell.sh`;

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { stdio: 'inherit', env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } });

/** The packages' own scripts make their users and enable their units, which is why this needs root. */
function installDebian(): void {
  const partial = `${installed}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
  // The kernel boots without an initramfs, and the program that makes one would need /proc.
  const noInitramfs = 'dpkg-divert --no-rename /usr/sbin/mktirfs && ln -s /bin/true /usr/sbin/mktirfs';
  const flags = ['--mode=root', '--variant=apt', '--skip=chroot/mount', `--include=${PACKAGES.join()}`];
  run('mmdebstrap', ...flags, `--essential-hook=chroot "$1" sh -c '${noInitramfs}'`, 'trixie', partial);
  renameSync(partial, installed);
}

/** Adds this Node, the built Berth where npm installs it, and the deployment files of a clone in /srv/berth. */
function buildDisk(root: string, disk: string): void {
  // Linked, not copied. Only new names are added to it, so the cache stays as it is.
  run('cp', '--archive', '--link', installed, root);
  const copy = (path: string, folder: string) =>
    cpSync(join(repository, path), join(root, folder, path), { recursive: true });
  for (const path of ['dist', 'package.json']) copy(path, 'usr/local/lib/node_modules/berth');
  for (const path of ['infra', 'docker-compose.yml']) copy(path, 'srv/berth');
  cpSync(process.execPath, join(root, 'usr/bin/node'));
  symlinkSync('../lib/node_modules/berth/dist/berth.cjs', join(root, 'usr/local/bin/berth'));
  writeFileSync(join(root, 'srv/shell.sh'), SHELL);
  writeFileSync(join(root, 'etc/systemd/system/shell.service'), SHELL_UNIT);
  symlinkSync('../shell.service', join(root, 'etc/systemd/system/multi-user.target.wants/shell.service'));
  run('mke2fs', '-q', '-t', 'ext4', '-d', root, disk, '8G');
  rmSync(root, { recursive: true });
}

export async function bootMachine() {
  if (!existsSync(installed)) installDebian();
  const folder = mkdtempSync(join(cache, 'machine-'));
  const disk = join(folder, 'disk.img');
  buildDisk(join(folder, 'root'), disk);
  const kernel = readdirSync(join(installed, 'boot')).find((name) => name.startsWith('vmlinuz'));
  const qemu = await startQemu({
    kernel: join(installed, 'boot', kernel),
    disk,
    init: '/sbin/init',
    options: { icount: 'shift=0', m: '3G', serial: [`file:${join(cache, 'console.log')}`, 'stdio'] },
  });

  const lines = createInterface({ input: qemu.output })[Symbol.asyncIterator]();
  async function nextLine(): Promise<string> {
    const { done, value } = await lines.next();
    if (done) throw new Error(`The guest has stopped. See ${join(cache, 'console.log')}.`);
    return value;
  }
  await nextLine();

  return {
    /** Runs commands as root until one fails, and gives what they printed. */
    async shell(...commands: string[]): Promise<string> {
      const script = commands.join('\n');
      qemu.input.write(`${Buffer.from(script).toString('base64')}\n`);
      const [code, encoded] = (await nextLine()).split(' ');
      const output = Buffer.from(encoded, 'base64').toString();
      if (code !== '0') throw new Error(`${script}\nended with ${code}:\n${output}`);
      return output.trimEnd();
    },
    async stop(): Promise<void> {
      await qemu.stop();
      rmSync(folder, { recursive: true });
    },
  };
}
