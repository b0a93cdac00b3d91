/* Finds, installs and supervises PostgreSQL and NATS, and keeps a data directory's settings, credentials and certificates. */

export { ATTACHMENT_KEY_FILE, ensureAttachmentKey, givenAttachmentKey } from './attachment-key';
export { makeKeyPair, readAuthority, readKeyPair, TLS_FOLDER } from './certificates';
export {
  apiUrl,
  CLUSTER_FILE,
  nodeIdOfHost,
  readClusterFile,
  renewClusterFile,
  type ClusterFile,
  type ServerAccess,
} from './cluster-file';
export * from './connection';
export { CREDENTIALS_FOLDER } from './credential-changes';
export { ensureCredential, findCredential, removeCredential, type Credential, type Holder } from './credentials';
export { findOnPath, OLDEST_POSTGRES } from './install/find-programs';
export { getServer, natsServer, postgresForDump, type Dialogue, type WantedServer } from './install/get-servers';
export {
  externalServers,
  getServerPrograms,
  postgresServerOf,
  serverUrls,
  startLocalServers,
  type ServerPrograms,
  type ServerUrls,
} from './local-servers';
export {
  announceCredentials,
  CREDENTIALS_CHANGED,
  NATS_USERS_FILE,
  natsAccessOf,
  reloadNatsUsers,
  writeNatsUsers,
} from './nats-users';
export { hostAndPort, namesOf, needsTls, ownTlsFiles, prepareNetwork, type ListenFlags, type Network } from './network';
export type { KeyPair } from './pem-file';
export { choosePort, LOOPBACK } from './ports';
export { identify } from './processes/identity';
export { ProcessRecords } from './processes/process-records';
export { BUG_ENDING, READY_MESSAGE, type ProcessSpec } from './processes/supervised-process';
export { Supervisor } from './processes/supervisor';
export { natsAddress } from './servers/nats';
export { NatsWatch } from './servers/nats-watch';
export { postgresUrl, preparePostgres, storedPostgresVersion } from './servers/postgres';
export { dumpDatabase, loadDump, type DumpFormat } from './servers/postgres-dumps';
export { postgresAccount } from './servers/postgres-account';
export { readStoredFile, writeStoredFile } from './stored-file';
