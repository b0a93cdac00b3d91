export { renewClusterFile } from './cluster-file';
export * from './connection';
export type { Dialogue } from './install/get-servers';
export { externalServers, getServerPrograms, serverUrls, startLocalServers } from './local-servers';
export { Supervisor } from './processes/supervisor';
