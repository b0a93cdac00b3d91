import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const repository = fileURLToPath(new URL('../..', import.meta.url));
const cache = join(repository, '.cache/guest');
const debian = join(cache, 'debian');

const PACKAGES = ['busybox-static', 'dash', 'systemd', 'podman', 'crun', 'docker.io', 'iptables', 'libstdc++6'];

const run = (program: string, args: string[], cwd = cache) =>
  execFileSync(program, args, {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` },
  });

/** Unpacks Debian's packages, with all that they depend on, into a folder. Needs no root, and installs nothing. */
function unpackDebian() {
  mkdirSync(join(cache, 'debs'), { recursive: true });
  writeFileSync(join(cache, 'nothing-installed'), '');
  const status = `-oDir::State::status=${join(cache, 'nothing-installed')}`;
  const plan = run('apt-get', ['--simulate', '--no-install-recommends', status, 'install', ...PACKAGES]);
  const [kernel] = /linux-image-\d\S+/.exec(run('apt-cache', ['depends', 'linux-image-cloud-amd64']));
  const names = [...plan.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name);
  run('apt-get', ['--quiet=2', 'download', kernel, ...names], join(cache, 'debs'));
  for (const file of readdirSync(join(cache, 'debs'))) run('dpkg-deb', ['--extract', join('debs', file), debian]);
  run(join(debian, 'bin/busybox'), ['depmod', '-b', debian, kernel.replace('linux-image-', '')]);
  writeFileSync(join(cache, 'unpacked'), '');
}

/** A disk with Debian, this Node, the built Berth and the given files, and the kernel that boots it. */
export function buildDisk(disk: string, files: Record<string, string>): { kernel: string } {
  if (!existsSync(join(cache, 'unpacked'))) unpackDebian();
  // Linked, not copied. Only new names are added to it, so the cache stays as it is.
  const root = mkdtempSync(join(cache, 'disk-'));
  try {
    run('cp', ['--archive', '--link', '--no-target-directory', debian, root]);
    cpSync(join(repository, 'dist'), join(root, 'berth/dist'), { recursive: true });
    cpSync(process.execPath, join(root, 'usr/bin/node'));
    cpSync(new URL('init.sh', import.meta.url), join(root, 'init'));
    for (const [path, text] of Object.entries({ ...files, 'berth/package.json': '{"type":"module"}' })) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text, { flag: 'wx' });
    }
    run('mke2fs', ['-q', '-t', 'ext4', '-d', root, disk, '3G']);
  } finally {
    rmSync(root, { recursive: true });
  }
  const boot = join(debian, 'boot');
  return {
    kernel: join(
      boot,
      readdirSync(boot).find((name) => name.startsWith('vmlinuz')),
    ),
  };
}
