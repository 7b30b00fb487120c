import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { ReadinessCheck } from '../schema/template.ts';
import { attempt, RenderFailure } from './failure.ts';
import { readPath } from './field-path.ts';

const READY_CONDITION: ReadinessCheck = { type: 'MatchCondition', matchCondition: { type: 'Ready', status: 'True' } };

/** Why the child is not ready, or undefined if it is. With no checks, its Ready condition decides. */
export function whyNotReady(child: JsonObject, checks: readonly ReadinessCheck[]): string | undefined {
  for (const check of checks.length > 0 ? checks : [READY_CONDITION]) {
    const reason = attempt(() => runCheck(child, check));
    if (reason instanceof RenderFailure) return `its ${check.type} check can't be run: ${reason.message}`;
    if (reason) return reason;
  }
  return undefined;
}

function runCheck(child: JsonObject, check: ReadinessCheck): string | undefined {
  if (check.type === 'None') return undefined;
  if (check.type === 'MatchCondition') {
    const { type, status } = check.matchCondition;
    return conditionStatus(child, type) === status ? undefined : `its ${type} condition is not ${status}`;
  }
  const value = readPath(child, check.fieldPath.segments);
  if (value === undefined) return `${check.fieldPath.text} is not set`;
  if (check.type === 'NonEmpty') return undefined;
  let wanted: Json = check.type === 'MatchTrue';
  if (check.type === 'MatchString') wanted = check.matchString;
  if (check.type === 'MatchInteger') wanted = check.matchInteger;
  return value === wanted ? undefined : `${check.fieldPath.text} is not ${JSON.stringify(wanted)}`;
}

function conditionStatus(child: JsonObject, type: string): Json {
  const conditions = readPath(child, ['status', 'conditions']);
  const listed = Array.isArray(conditions) ? conditions.filter(isObject) : [];
  return listed.find((condition) => condition.type === type)?.status ?? 'Unknown';
}
