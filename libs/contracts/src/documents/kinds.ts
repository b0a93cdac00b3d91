export const documentKinds = ['service', 'job', 'profile', 'policy', 'team', 'schedule', 'webhook'] as const;
