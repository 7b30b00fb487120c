import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { kinds } from '../../lib/kinds/registry.ts';
import { nest } from '../../lib/model/values.ts';

const listed: Record<string, { apiVersions: string[]; forProvider?: object }> = parse(
  readFileSync(join(process.env.TRUEUP_CORPUS!, 'provider-aws-fields.yaml'), 'utf8'),
);

type Leaf = { path: string; type: string } & (
  | { is: 'honoured' | 'unknown' | 'mistyped' }
  | { is: 'rejected'; reason: string }
);

const JSON_TYPES: Record<string, string> = {
  reference: 'object',
  selector: 'object',
  map: 'object',
  integer: 'number',
};

const optionsOf = (schema: any): any[] =>
  (schema?.anyOf ?? schema?.oneOf)?.flatMap(optionsOf) ?? (schema ? [schema] : []);

/** Walks provider-aws's fields and our schemas for them side by side. A reference or selector is one leaf. */
function leavesOf(theirs: unknown, schemas: any[], path: string): Leaf[] {
  const ours = schemas.flatMap(optionsOf);
  const refusal = ours.find((schema) => schema.not);
  const inner = (pick: (schema: any) => any) => (refusal ? [refusal] : ours.map(pick));
  if (Array.isArray(theirs))
    return leavesOf(
      theirs[0],
      inner((schema) => schema.items),
      `${path}[]`,
    );
  if (typeof theirs !== 'string') {
    return Object.entries(theirs ?? {}).flatMap(([marked, member]) => {
      const name = marked.replace('!', '');
      return leavesOf(
        member,
        inner((schema) => schema.properties?.[name]),
        path ? `${path}.${name}` : name,
      );
    });
  }
  const leaf = { path, type: theirs };
  if (refusal) return [{ ...leaf, is: 'rejected', reason: refusal.description }];
  if (ours.length === 0) return [{ ...leaf, is: 'unknown' }];
  const wanted = /^(reference|selector|map|number|integer|boolean)$/.test(theirs)
    ? [theirs, JSON_TYPES[theirs]]
    : ['string'];
  return [{ ...leaf, is: ours.some((schema) => wanted.includes(schema.type)) ? 'honoured' : 'mistyped' }];
}

const leavesByKind = Object.entries(listed).map(([name, { forProvider, apiVersions }]) => {
  const kind = kinds.find((each) => each.kind === name);
  const schema = kind && z.toJSONSchema(kind.schema(), { io: 'input', unrepresentable: 'any' });
  return { name, kind, apiVersions, leaves: leavesOf(forProvider, [schema], '') };
});

describe.each(leavesByKind)('$name', ({ kind, apiVersions, leaves }) => {
  test("has provider-aws's versions", () => {
    expect(kind?.versions.map((version) => `${kind.group}/${version}`)).toEqual(expect.arrayContaining(apiVersions));
  });

  test('takes each field in its type, or rejects it by name with a reason', () => {
    expect(leaves.filter(({ is }) => is === 'unknown' || is === 'mistyped')).toEqual([]);
    for (const leaf of leaves.filter((each) => each.is === 'rejected')) {
      expect(leaf.reason, leaf.path).toMatch(/\w+ \w+/);
      const document = leaf.path.split('[]').reduceRight<any>((value, step, at, steps) => {
        const held = at < steps.length - 1 ? [value] : value;
        return step ? nest({ [step.replace(/^\./, '')]: held }) : held;
      }, 'anything');
      const messages = kind!
        .schema()
        .safeParse(document)
        .error?.issues.map((issue) => issue.message);
      expect(messages, leaf.path).toContain(`is not supported: ${leaf.reason}`);
    }
  });
});

test('at least 95% of the fields are honoured', () => {
  const leaves = leavesByKind.flatMap((each) => each.leaves);
  const count = (is: Leaf['is']) => leaves.filter((leaf) => leaf.is === is).length;
  const share = count('honoured') / leaves.length;
  console.log(
    `${count('honoured')} of ${leaves.length} forProvider leaf fields in ${leavesByKind.length} kinds are honoured ` +
      `(${(share * 100).toFixed(1)}%), and ${count('rejected')} are rejected with a reason.`,
  );
  expect(share).toBeGreaterThanOrEqual(0.95);
});
