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
