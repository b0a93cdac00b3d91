import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cluster } from '../support/cluster';
import { buildDisk } from './disk';
import { startQemu } from './qemu';

/** The one address that the guest can reach, which leads to the cluster's NATS. */
const NATS_IN_GUEST = '10.0.2.100:4222';

export type Engine = 'podman' | 'docker';

const AGENT =
  '/usr/bin/node /berth/dist/berth.cjs agent --join /berth/join.json --runtimes process,container --cpu 4 --grace 2s';

const unit = (service: string) => `[Unit]
DefaultDependencies=no
[Service]
Environment=HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin
StandardOutput=file:/dev/ttyS0
TimeoutStartSec=infinity
${service}
`;

/** With Podman the agent is told of its group, and starts again whenever it ends. With Docker, systemd delegates one. */
const setUps: Record<Engine, Record<string, string>> = {
  podman: {
    'etc/systemd/system/agent.service': unit(`ExecStartPre=/bin/rm -f /usr/bin/docker
ExecStartPre=/bin/sh -c '[ ! -e /image.tar ] || { podman import --quiet /image.tar localhost/box && rm /image.tar; }'
ExecStartPre=/bin/mkdir -p /sys/fs/cgroup/runs
ExecStart=${AGENT} --cgroup /sys/fs/cgroup/runs
# Has systemd enable the cpu controller.
CPUWeight=100
KillMode=process
Restart=always`),
    'etc/containers/containers.conf':
      '[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\nruntime = "crun"\n',
    'etc/containers/storage.conf':
      '[storage]\ndriver = "overlay"\ngraphroot = "/var/lib/pods"\nrunroot = "/run/pods"\n',
  },
  docker: {
    'etc/systemd/system/engine.service': unit(`Type=notify
ExecStart=/usr/sbin/dockerd --log-level=error --exec-opt native.cgroupdriver=cgroupfs
Restart=always`),
    'etc/systemd/system/agent.service': unit(`ExecStartPre=/bin/systemctl start engine
ExecStartPre=/usr/bin/docker import /image.tar localhost/box
ExecStart=${AGENT}
Delegate=yes`),
  },
};

/** Boots a Linux guest, without KVM, whose agent joins the cluster as node `guest`. */
export async function bootGuest(cluster: Cluster, engine: Engine) {
  const joinFile = await cluster.joinFile('guest');
  const nats = Object.assign(new URL(joinFile.nats), { host: NATS_IN_GUEST }).href;
  const disk = join(cluster.folder, 'disk.img');
  const { kernel } = buildDisk(disk, { ...setUps[engine], 'berth/join.json': JSON.stringify({ ...joinFile, nats }) });

  const relay = join(cluster.folder, 'relay.cjs');
  const { port } = new URL(cluster.connection.nats);
  writeFileSync(
    relay,
    `process.stdin.pipe(require('net').connect(${port}, '127.0.0.1').on('close', () => process.exit())).pipe(process.stdout);`,
  );

  const qemu = await startQemu({
    kernel,
    disk,
    init: '/init',
    options: {
      icount: 'shift=2',
      serial: 'stdio',
      nic: `user,model=virtio-net-pci,restrict=on,guestfwd=tcp:${NATS_IN_GUEST}-cmd:${process.execPath} ${relay}`,
    },
  });
  qemu.output.pipe(process.stderr, { end: false });
  return qemu;
}
