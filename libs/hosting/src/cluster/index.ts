/* Runs a whole cluster on one machine: PostgreSQL, NATS, each part of Berth and an agent, as supervised processes. */

export { LocalCluster, type ClusterHost } from './local-cluster';
