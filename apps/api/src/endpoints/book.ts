import {
  addressOfNode,
  compareText,
  teamOf,
  type Draft,
  type EndpointFilters,
  type EndpointView,
  type Launch,
} from '@berth/contracts';

/* This folder says where the replicas of services listen: to the routes, and over DNS. */

export interface Replica extends Omit<EndpointView, 'address' | 'port'> {
  /** As its agent reported it, or else as its document fixes it. */
  port?: number;
  /** Its agent reports that once it has passed its health check. */
  started: boolean;
  /** It may yet be reinstated. */
  lost: boolean;
}

export interface KnownService {
  name: string;
  team: string;
  hasPort: boolean;
}

/** What the lists hold at one position of the log. Services come oldest first. */
export interface Listed {
  services: KnownService[];
  replicas: Replica[];
  nodes: { id: string; address?: string; hostname?: string }[];
}

export const SERVICE_EVENTS = ['berth.service.applied', 'berth.service.removed'] as const;
export const RUN_EVENTS = [
  'berth.run.assigned',
  'berth.run.started',
  'berth.run.unassigned',
  'berth.run.finished',
  'berth.run.lost',
  'berth.run.reinstated',
] as const;

export function fixedPort(port: Launch['port']): number | undefined {
  return port === 'auto' ? undefined : port;
}

/** The replicas that have not been told to stop. It starts from the lists, and folds the events that they lack. */
export class EndpointBook {
  private readonly services: Map<string, KnownService>;
  private readonly replicas: Map<string, Replica>;
  private readonly addresses: Map<string, string>;
  /** Both are worked out again after a change. */
  private byService?: Map<string, EndpointView[]>;
  private byHostName?: Map<string, string>;

  constructor({ services, replicas, nodes }: Listed) {
    this.services = new Map(services.map((service) => [service.name, service]));
    this.replicas = new Map(replicas.map((replica) => [replica.runId, replica]));
    this.addresses = new Map(nodes.map((node) => [node.id, addressOfNode(node.id, node)]));
  }

  /** The workloads whose runs' events it must be given. */
  get names(): string[] {
    return [...this.services.keys()];
  }

  fold(event: Draft): void {
    const { type, data } = event;
    if (type === 'berth.node.telemetry') {
      const address = addressOfNode(event.node, data);
      if (this.addresses.get(event.node) === address) return;
      this.addresses.set(event.node, address);
    } else if (type === 'berth.service.applied') {
      const hasPort = data.template.launch.port !== undefined;
      this.services.set(data.name, { name: data.name, team: teamOf(data), hasPort });
      this.byHostName = undefined;
    } else if (type === 'berth.service.removed') {
      this.services.delete(data.workload);
      this.byHostName = undefined;
    } else if (type === 'berth.run.assigned') {
      if (data.job !== undefined) return;
      const { workload: service, runId, node, index, revision } = data;
      const facts = { service, runId, node, team: teamOf(data), index, revision, port: fixedPort(data.port) };
      this.replicas.set(runId, { ...facts, started: false, lost: false });
    } else if ('runId' in data) {
      const replica = this.replicas.get(data.runId);
      // Another node's run may have the same id.
      if (!replica || replica.node !== ('node' in data ? data.node : 'node' in event ? event.node : undefined)) return;
      if (type === 'berth.run.started' && !replica.started) {
        replica.started = true;
        replica.port = data.port ?? replica.port;
      }
      if (type === 'berth.run.lost' || type === 'berth.run.reinstated') replica.lost = type === 'berth.run.lost';
      if (type === 'berth.run.unassigned' || type === 'berth.run.finished') this.replicas.delete(data.runId);
    }
    this.byService = undefined;
  }

  /** By service, and then by run id. */
  endpoints({ service: names, team }: EndpointFilters): EndpointView[] {
    const byService = (this.byService ??= this.healthy());
    const found = [...new Set(names ?? byService.keys())]
      .sort(compareText)
      .flatMap((name) => byService.get(name) ?? []);
    return team === undefined ? found : found.filter((endpoint) => endpoint.team === team);
  }

  /** The names of the services that have a port, whether or not a replica is healthy. */
  servicesWithPort({ service: names, team }: EndpointFilters): string[] {
    return [...this.services.values()]
      .filter((each) => each.hasPort && (names?.includes(each.name) ?? true) && (team ?? each.team) === each.team)
      .map(({ name }) => name)
      .sort(compareText);
  }

  /** Host names have no case. Of `Web` and `web` the older has the name, so that nobody can take another's traffic. */
  serviceNamed(hostName: string): string | undefined {
    this.byHostName ??= new Map(this.names.reverse().map((name) => [name.toLowerCase(), name]));
    return this.byHostName.get(hostName.toLowerCase());
  }

  private healthy(): Map<string, EndpointView[]> {
    const byService = new Map<string, EndpointView[]>();
    for (const { service, runId, port, node, team, index, revision, started, lost } of this.replicas.values()) {
      if (!started || lost || port === undefined) continue;
      if (!byService.has(service)) byService.set(service, []);
      const address = this.addresses.get(node) ?? node;
      byService.get(service)?.push({ service, runId, address, port, node, team, index, revision });
    }
    for (const endpoints of byService.values()) endpoints.sort((a, b) => compareText(a.runId, b.runId));
    return byService;
  }
}
