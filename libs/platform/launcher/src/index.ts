export { readClusterFile, renewClusterFile, type ClusterFile } from './cluster-file';
export * from './connection';
export { ensureCredential, findCredential, removeCredential, type Holder } from './credentials';
export type { Dialogue } from './install/get-servers';
export {
  externalServers,
  getServerPrograms,
  serverUrls,
  startLocalServers,
  type ServerPrograms,
  type ServerUrls,
} from './local-servers';
export { announceCredentials, CREDENTIALS_CHANGED, joinFileOf, reloadNatsUsers } from './nats-users';
export { LOOPBACK } from './ports';
export { identify } from './processes/identity';
export { READY_MESSAGE, type ProcessSpec } from './processes/supervised-process';
export { Supervisor } from './processes/supervisor';
export { readStoredFile, writeStoredFile } from './stored-file';
