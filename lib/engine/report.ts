import type { Wakeup } from '../model/message.ts';
import type { Clock, Telemetry } from '../model/ports.ts';
import type { ResourceRecord } from '../model/record.ts';
import { conditionOf } from '../model/status.ts';
import type { Assessment } from './driver.ts';
import type { Ledger } from './ledger.ts';

type Reporter = { telemetry: Telemetry; clock: Clock };

export function reportDrift(
  { drift, attributes }: Assessment,
  ledger: Ledger,
  { cause, actor, key }: Wakeup,
  { telemetry }: Reporter,
): void {
  const culprit = { principal: actor?.principal, call: actor?.call, callTime: actor?.time };
  if (attributes) {
    const what = attributes.filter(Boolean).join(', ') || 'the resource';
    ledger.note({
      type: 'drift',
      message: `CloudTrail has since reported the call behind the change to ${what}.`,
      ...culprit,
    });
  }
  if (!drift) return;
  ledger.note({ type: 'drift', ...drift, ...culprit });
  telemetry.metric('DriftFound', 1);
  if (cause === 'sweep') telemetry.metric('DriftUnannounced', 1);
  telemetry.log('warn', 'Drift found', {
    key,
    principal: actor?.principal,
    call: actor?.call,
    paths: drift.changes?.map((change) => change.path),
  });
}

export function reportOutcome(
  before: ResourceRecord,
  { finished }: Assessment,
  ledger: Ledger,
  { telemetry, clock }: Reporter,
): void {
  const after = ledger.stored;
  if (finished) {
    ledger.note({ type: 'status', message: 'Removed the record.' });
    return;
  }
  if (after.version === before.version) return;
  const [was, is] = [conditionOf(before.status, 'Synced'), conditionOf(after.status, 'Synced')];
  const worthNoting = after.status.sync !== 'converging' || is?.reason === 'Fight';
  if (is && worthNoting && (was?.reason !== is.reason || ledger.history.length > 0)) {
    ledger.note({ type: 'status', message: `${after.status.sync}: ${is.reason}. ${is.message}`.trim() });
  }
  if (after.status.sync !== 'clean') return;
  if (before.state.converged !== after.generation) telemetry.metric('TimeToConverge', clock() - after.changedAt);
  const { drift } = after.state;
  if (drift && !(before.state.drift?.repaired && before.state.drift.foundAt === drift.foundAt)) {
    telemetry.metric('DriftRepaired', 1);
    telemetry.metric('TimeToRepair', clock() - drift.foundAt);
  }
}
