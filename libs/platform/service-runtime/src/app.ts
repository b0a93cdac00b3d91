export interface ServerUrls {
  databaseUrl: string;
  natsUrl: string;
}

/** What an app's `start` function gives back, once the app is ready. */
export interface RunningApp {
  stop(): Promise<void>;
}
