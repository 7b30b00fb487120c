import type { ResourceView } from '../engine/view.ts';
import { quote } from '../manifest/wording.ts';
import { formatKey, groupOf, type Key, parseKey, typeOfKey } from '../model/key.ts';
import { Failure } from './failure.ts';

/** A resource as the user named it. The server works out which type `kind` stands for. */
export type Target = { kind: string; name: string; namespace?: string | undefined };

/** Reads `KIND/NAME ...`, `KIND/NAMESPACE/NAME ...` or `KIND NAME ...`. */
export function parseTargets(words: string[], namespace: string | undefined): Target[] {
  const [first = '', ...rest] = words;
  if (!first.includes('/') && rest.length === 0) throw new Failure('name a resource, as KIND/NAME or KIND NAME');
  return (first.includes('/') ? words : rest.map((name) => `${first}/${name}`)).map((word) => {
    const [, kind, within, name] = /^(\w[^/]*)\/(?:(\w[^/]*)\/)?(\w[^/]*)$/.exec(word) ?? [];
    if (!kind || !name) throw new Failure(`${quote(word)} is not KIND/NAME or KIND/NAMESPACE/NAME`);
    if (within && namespace && within !== namespace) {
      throw new Failure(`${quote(word)} is not in the namespace ${quote(namespace)}`);
    }
    return { kind, name, namespace: within ?? namespace };
  });
}

export function parseTarget(words: string[], namespace: string | undefined): Target {
  const [target, another] = parseTargets(words, namespace);
  if (!target || another) throw new Failure('name one resource');
  return target;
}

export function targetOf(key: Key): Target {
  const { name, namespace } = parseKey(key);
  return { kind: typeOfKey(key), name, namespace };
}

export function keyOf({ apiVersion, kind, metadata: { name, namespace } }: ResourceView): Key {
  return formatKey({ group: groupOf(apiVersion), kind, name, namespace });
}

export function commonNamespace(resources: { namespace?: string | undefined }[]): string | undefined {
  const namespace = resources[0]?.namespace;
  return resources.every((each) => each.namespace === namespace) ? namespace : undefined;
}
