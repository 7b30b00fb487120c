import { createHash } from 'node:crypto';
import { stableJson } from './json.ts';

export function digest(value: unknown): string {
  return createHash('sha256').update(stableJson(value)).digest('hex').slice(0, 20);
}
