/** What names a resource. As text: `Kind.group/name` or `Kind.group/namespace/name`. */
export interface KeyParts {
  group: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

export type Key = string;

/** A kind with its group, such as `VPC.ec2.aws.crossplane.io`. */
export function typeName({ kind, group }: Pick<KeyParts, 'kind' | 'group'>): string {
  return `${kind}.${group}`;
}

export function formatKey(parts: KeyParts): Key {
  return [typeName(parts), parts.namespace, parts.name].filter(Boolean).join('/');
}

export function typeOfKey(key: Key): string {
  return key.slice(0, key.indexOf('/'));
}

export function parseKey(key: Key): KeyParts {
  const [type = '', first = '', second] = key.split('/');
  const dot = type.indexOf('.');
  const names = second === undefined ? { name: first } : { namespace: first, name: second };
  return { kind: type.slice(0, dot), group: type.slice(dot + 1), ...names };
}

/** The key as people write it in messages: `VPC/main`. */
export function shortKey(key: Key): string {
  return key.slice(0, key.indexOf('.')) + key.slice(key.indexOf('/'));
}

export function groupOf(apiVersion: string): string {
  return apiVersion.split('/')[0] ?? '';
}
