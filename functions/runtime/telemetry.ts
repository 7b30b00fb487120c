import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import type { Context } from 'aws-lambda';
import { METRIC_DIMENSION, METRIC_NAMESPACE, METRICS, type Telemetry } from '../../lib/model/ports.ts';
import { deployedInstallation } from './settings.ts';

const logger = new Logger({ serviceName: 'trueup' });
const metrics = new Metrics({ namespace: METRIC_NAMESPACE });
// Powertools adds a `service` dimension, which the dashboard and the alarms do not name.
metrics.clearDefaultDimensions();
metrics.setDefaultDimensions({ [METRIC_DIMENSION]: deployedInstallation().name });

export const telemetry: Telemetry = {
  metric: (name, value) => void metrics.addMetric(name, METRICS[name], value),
  log: (level, message, details = {}) => logger[level](message, details),
};

/** Marks a handler's log lines with the invocation, and writes out its metrics however it ends. */
export function withTelemetry<Event, Result>(
  handle: (event: Event) => Promise<Result>,
): (event: Event, invocation: Context) => Promise<Result> {
  return async (event, invocation) => {
    logger.addContext(invocation);
    try {
      return await handle(event);
    } finally {
      if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
    }
  };
}
