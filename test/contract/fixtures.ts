import { readdirSync } from 'node:fs';
import type { Kind } from '../../lib/model/kind.ts';
import type { Fixture } from './fixture.ts';

const folder = new URL('./fixtures/', import.meta.url);

export async function fixtureOf({ kind }: Kind): Promise<Fixture | undefined> {
  const file = readdirSync(folder).find((name) => name.replaceAll('-', '') === `${kind.toLowerCase()}.ts`);
  return file && (await import(new URL(file, folder).href)).default;
}
