import { isObject, type Json, stableJson } from '../../model/json.ts';

export interface MergePolicy {
  keepValues: boolean;
  appendLists: boolean;
}

/** Merges as Crossplane does. Appending leaves out items that are already there, but only in the outermost list. */
export function merge(existing: Json | undefined, incoming: Json, policy: MergePolicy): Json {
  if (incoming === null) return null;
  if (!policy.appendLists || !Array.isArray(existing) || !Array.isArray(incoming)) {
    return mergeMember(existing, incoming, policy);
  }
  const present = new Set(existing.map(stableJson));
  return [...existing, ...incoming.filter((item) => !present.has(stableJson(item)))];
}

function mergeMember(existing: Json | undefined, incoming: Json, policy: MergePolicy): Json {
  if (isObject(existing) && isObject(incoming)) {
    const members = new Map(Object.entries(existing));
    for (const [key, value] of Object.entries(incoming)) {
      if (value !== undefined) members.set(key, mergeMember(members.get(key), value, policy));
    }
    return Object.fromEntries(members);
  }
  if (policy.appendLists && Array.isArray(existing) && Array.isArray(incoming)) return [...existing, ...incoming];
  // Go's zero values (false, 0, "" and empty collections) count as unset, so they are never kept.
  const empty = typeof existing === 'object' && Object.keys(existing ?? {}).length === 0;
  return policy.keepValues && existing && !empty ? existing : incoming;
}
