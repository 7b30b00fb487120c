import { OFFLINE } from '../../bench/offline.ts';

// No test, and no process that a test starts, may find real credentials or reach past loopback.
for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
Object.assign(process.env, OFFLINE);
