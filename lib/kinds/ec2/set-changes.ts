import { KnownFailure } from '../../aws/failures.ts';

/** Subnets, groups and route tables of another VPC cannot be added. They come with the replacement. */
export function refuseAcrossVpcs(current: string | undefined, wanted: string | undefined, added: unknown): void {
  if (added && wanted && wanted !== current)
    throw new KnownFailure('refused', `It is in ${current} until it has been replaced`);
}

/** What to add and to remove, for calls that take a set as two lists. An empty list is left out. */
export function setChanges(
  current: string[] | undefined,
  wanted: string[] | undefined,
): [add: string[] | undefined, remove: string[] | undefined] {
  if (!wanted) return [undefined, undefined];
  const beyond = (these: string[], those: string[]): string[] | undefined => {
    const rest = [...new Set(these)].filter((member) => !those.includes(member));
    return rest.length > 0 ? rest : undefined;
  };
  return [beyond(wanted, current ?? []), beyond(current ?? [], wanted)];
}
