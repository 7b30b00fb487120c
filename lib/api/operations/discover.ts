import { z } from 'zod';
import { providerConfigKey } from '../../engine/provider-config.ts';
import { regionSchema } from '../../kinds/parameter-schema.ts';
import { quote } from '../../manifest/wording.ts';
import type { Discovered } from '../../model/discovery.ts';
import { parseKey } from '../../model/key.ts';
import { objectName } from '../../model/reference.ts';
import { RequestFailure } from '../failure.ts';
import { resolveType } from '../kinds.ts';
import { type Call, operation } from '../operation.ts';
import { kindName, manifestSchema, noQuery } from '../schemas.ts';

async function awsKind(call: Call, asked: string): Promise<string> {
  const type = await resolveType(call, asked);
  const { kind } = parseKey(`${type}/`);
  if (call.context.catalog.kinds.get(kind)?.type === type) return kind;
  throw new RequestFailure(400, `${quote(asked)} is not a kind of AWS resource`);
}

export const discover = operation({
  name: 'discover',
  summary: 'Find existing resources, as manifests that adopt them',
  query: noQuery,
  body: z.strictObject({
    kinds: z.array(kindName).min(1).max(100).optional(),
    region: regionSchema.optional().describe("The installation's own, if left out."),
    providerConfig: objectName.optional(),
    tags: z.record(z.string(), z.string()).optional().describe('All must match. An empty value matches any.'),
    vpcId: z
      .string()
      .regex(/^vpc-[0-9a-f]+$/, 'must be the id of a VPC')
      .optional(),
    manage: z.boolean().optional().describe('Leave out the policies that make them observe-only.'),
  }),
  answer: z.object({
    items: z.array(manifestSchema),
    skipped: z.array(z.string()).describe('What could not be given, and why.'),
  }),
  refusals: { 404: 'There is no such kind or ProviderConfig.' },

  async handle(call, _query, request) {
    const { providerConfig: name = 'default' } = request;
    if (name !== 'default' && !(await call.context.store.get(providerConfigKey(name)))) {
      throw new RequestFailure(404, `there is no ProviderConfig ${quote(name)}; apply it first`);
    }
    const kinds = request.kinds && (await Promise.all(request.kinds.map((kind) => awsKind(call, kind))));
    return (await call.context.inspect({ type: 'discover', discovery: { ...request, kinds } })) as Discovered;
  },
});
