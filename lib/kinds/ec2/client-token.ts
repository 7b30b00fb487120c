import { z } from 'zod';
import type { SettingField } from '../../model/field.ts';
import { exactly } from '../value-types.ts';

const MOST_CHARACTERS = 64;

export const clientToken: SettingField<string> = {
  form: 'setting',
  type: exactly(z.string().regex(/^[ -~]{0,64}$/, 'must be at most 64 ASCII characters')),
};

/**
 * A spec's own token leads the one that is sent. Sent alone, it would be spent once the resource is gone, and would
 * give two specs that share it the same resource.
 */
export function tokenFor(given: string | undefined, unique: string): string {
  return given ? `${given}-`.slice(0, MOST_CHARACTERS - unique.length) + unique : unique;
}
