import { z } from 'zod';
import { namedSchema, nameSchema, unsupported } from './parts.ts';

export const updatePolicySchema = z.enum(['Automatic', 'Manual']);
export const deletePolicySchema = z.enum(['Background', 'Foreground']);

const selector = z.strictObject({ matchLabels: z.record(z.string(), z.string()) });
const objectRef = z.strictObject({ apiVersion: nameSchema, kind: nameSchema, name: nameSchema });

/** The fields that Crossplane adds to the spec of every claim and composite. */
export const machinerySchema = z
  .strictObject({
    compositionRef: namedSchema,
    compositionSelector: selector,
    compositionRevisionRef: namedSchema,
    compositionRevisionSelector: selector,
    compositionUpdatePolicy: updatePolicySchema,
    compositeDeletePolicy: deletePolicySchema,
    resourceRef: objectRef,
    // An export has an entry without a name for a resource that Crossplane could not render.
    resourceRefs: z.array(objectRef.extend({ name: z.string().optional(), namespace: nameSchema.optional() })),
    claimRef: objectRef.extend({ namespace: nameSchema }),
    writeConnectionSecretToRef: z.strictObject({ name: nameSchema, namespace: nameSchema.optional() }),
    publishConnectionDetailsTo: unsupported('external secret stores are not supported; use writeConnectionSecretToRef'),
    environmentConfigRefs: unsupported('environmentConfigRefs is not supported: trueup has no EnvironmentConfigs'),
  })
  .partial();

export type Machinery = Omit<z.output<typeof machinerySchema>, 'publishConnectionDetailsTo' | 'environmentConfigRefs'>;

/** What a v2 composite takes under `spec.crossplane`. */
export const nestedMachinerySchema = machinerySchema.pick({
  compositionRef: true,
  compositionSelector: true,
  compositionRevisionRef: true,
  compositionRevisionSelector: true,
  compositionUpdatePolicy: true,
  resourceRefs: true,
});

export const MACHINERY_BY_ROLE = {
  // A claim's secret goes to the claim's own namespace, so that a team can't write to another's.
  claim: machinerySchema
    .omit({ resourceRefs: true, claimRef: true })
    .extend({ writeConnectionSecretToRef: namedSchema.optional() }),
  composite: machinerySchema.omit({ resourceRef: true, compositeDeletePolicy: true }),
};

export function isMachineryField(field: string): boolean {
  return field === 'crossplane' || Object.hasOwn(machinerySchema.shape, field);
}
