import type { JsonObject } from '../../model/json.ts';
import type { Composition } from '../schema/composition.ts';
import type { ConnectionDetail } from '../schema/template.ts';
import { attempt, RenderFailure } from './failure.ts';
import { readPath } from './field-path.ts';
import { goJson } from './go-format.ts';
import { type ByTemplate, forTemplate } from './render.ts';

type Secret = Readonly<Record<string, string>>;

export interface ConnectionInput {
  composition: Composition;
  observed: ByTemplate<JsonObject>;
  secrets: ByTemplate<Secret>;
  /** The definition's `connectionSecretKeys`. An empty list lets every key through. */
  allowedKeys?: readonly string[];
}

/** What a composite publishes. A detail whose child or source doesn't exist yet is left out. */
export function connectionDetails({ composition, observed, secrets, allowedKeys = [] }: ConnectionInput): Secret {
  const details = new Map<string, string>();
  for (const template of composition.templates) {
    const child = forTemplate(observed, template.name);
    if (!child) continue;
    for (const detail of template.connectionDetails) {
      if (allowedKeys.length > 0 && !allowedKeys.includes(detail.name)) continue;
      const value = extract(detail, child, forTemplate(secrets, template.name) ?? {});
      if (value !== undefined) details.set(detail.name, value);
    }
  }
  return Object.fromEntries(details);
}

function extract(detail: ConnectionDetail, child: JsonObject, secret: Secret): string | undefined {
  if (detail.type === 'FromValue') return detail.value;
  if (detail.type === 'FromConnectionSecretKey')
    return Object.hasOwn(secret, detail.key) ? secret[detail.key] : undefined;
  const value = attempt(() => readPath(child, detail.path.segments));
  if (value === undefined || value instanceof RenderFailure) return undefined;
  return typeof value === 'string' ? value : goJson(value);
}
