/** The stated limits on input. `docs/limits.md` lists them for users. */
export const limits = {
  /** From one node to one service. More are put off, not dropped. */
  reportsPerSecond: 10_000,
  /** From one token to one API, in each window. */
  requestsPerWindow: 10_000,
  requestWindowMs: 5000,
  /** Of each list in one `POST /v1/tokens/nats`, so that it fits in a small body. */
  natsUsersPerRequest: 50,
  /** Half of a message (`max_payload` in `infra/nats.conf`), so that an assign always fits with its envelope and reason. */
  documentBytes: 512 * 1024,
  documentsPerApply: 50_000,
  applyBytes: 64 * 1024 * 1024,
  /** Of one `POST /v1/reports`. */
  reportsPerRequest: 10_000,
  reportsBytes: 16 * 1024 * 1024,
  /** Of one report among those, as JSON. A NATS message holds no more. */
  reportLength: 1024 * 1024,
  /** Of one file for `berth apply`. YAML takes far more time and memory to read than a request does. */
  fileBytes: 16 * 1024 * 1024,
  fileTokens: 3_000_000,
  /** Of one file for `berth size` or `berth plan`. */
  traceBytes: 128 * 1024 * 1024,
  /** Lists and mappings within one another, in a request or a file. */
  nesting: 32,
  pageItems: 10_000,
  /** That one refusal names. */
  problems: 20,
  replicas: 100_000,
  tasks: 1_000_000,
  taskIndex: 999_999_999,
  /** In one list of indexes. */
  indexRanges: 10_000,
  /** Whose runs are looked up by index, without reading the rest of their job's. */
  pickedTasks: 1000,
  /** Of a job's annotations, as JSON. */
  annotationCharacters: 16 * 1024,
  /** In `nodes`, and in `avoidNodes`. */
  namedNodes: 1000,
  /** A gang's assigns go in one batch, and each lists the addresses of all. */
  gangTasks: 256,
  /** Of a gang's command and variables, times its tasks. */
  gangCharacters: 8 * 1024 * 1024,
  /** The jobs that one job waits for, and the sum of that over one apply. */
  dependencies: 2000,
  dependenciesPerApply: 200_000,
  /** Of one script, input, file, folder or list of lines. */
  attachmentBytes: 32 * 1024 * 1024,
  /** Of one file that is given by URL. */
  downloadBytes: 16 * 1024 * 1024 * 1024,
  /** The entries of one `files`, and the files in one folder. */
  files: 256,
  folderFiles: 10_000,
  /** Of one line of `each`. With their ends, `LINES_PER_PART` of them fit in a part. */
  lineBytes: 16_000,
  /** Of one variable with its name. Linux starts no program with a longer one. */
  variableBytes: 128 * 1024 - 1,
  privateEnvBytes: 1024 * 1024,
  secretBytes: 64 * 1024,
  /** Of one job or service. */
  secrets: 128,
  /** Ids go into database indexes, whose entries hold about 2,700 bytes. */
  idLength: 256,
  /** Longer messages are cut, not refused: the outcome matters more than its text. */
  messageLength: 4096,
  labels: 128,
  gpusPerNode: 64,
} as const;
