import type { Tags } from './record.ts';

export type DeclaredTags = { key: string; value?: string | undefined }[] | Tags;

export function tagsOf(declared: DeclaredTags | undefined): Tags {
  return Array.isArray(declared)
    ? Object.fromEntries(declared.map(({ key, value = '' }) => [key, value]))
    : (declared ?? {});
}
