import { sweep } from '../lib/triggers/sweep.ts';
import { queue } from './runtime/queue.ts';
import { deployedInstallation } from './runtime/settings.ts';
import { store } from './runtime/table.ts';
import { telemetry, withTelemetry } from './runtime/telemetry.ts';

const installation = deployedInstallation();

export const handler = withTelemetry(({ strays }: { strays?: boolean }) =>
  sweep({ installation, store, queue, telemetry }, { type: 'sweep', strays }),
);
