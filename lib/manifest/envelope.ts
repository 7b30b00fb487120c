import { z } from 'zod';
import { isObject, type JsonObject } from '../model/json.ts';
import { namespaceName, objectName } from '../model/reference.ts';
import { isLabelKey, isLabelValue } from './labels.ts';

const anyObject = z.custom<JsonObject>(isObject, 'must be a map');
const labelKey = z
  .string()
  .refine(
    isLabelKey,
    'is not a valid key: use an optional DNS prefix, "/", and up to 63 letters, digits, "-", "_" or "."',
  );
const labelValue = z
  .string()
  .refine(isLabelValue, 'is not a valid label value: use up to 63 letters, digits, "-", "_" or "."');

/** What a Kubernetes server adds. It says nothing of the resource, so an export applies as it is. */
const serverSide = z.unknown().optional();

export const envelopeSchema = z.strictObject({
  apiVersion: z
    .string()
    .max(300)
    .regex(
      /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?\/[a-z0-9]+$/,
      'must be a group and a version, such as ec2.aws.crossplane.io/v1beta1',
    ),
  kind: z.string().regex(/^[A-Za-z][A-Za-z0-9]{0,62}$/, 'must be letters and digits, such as VPC'),
  metadata: z.strictObject({
    name: objectName,
    namespace: namespaceName.optional(),
    labels: z.record(labelKey, labelValue).optional(),
    annotations: z.record(labelKey, z.string()).optional(),
    uid: z.string().max(128).optional(),
    resourceVersion: z.string().optional(),
    ownerReferences: z.array(anyObject).optional(),
    creationTimestamp: serverSide,
    deletionTimestamp: serverSide,
    deletionGracePeriodSeconds: serverSide,
    finalizers: serverSide,
    generateName: serverSide,
    generation: serverSide,
    managedFields: serverSide,
    selfLink: serverSide,
  }),
  spec: anyObject.optional(),
  status: serverSide,
});

export type Manifest = z.output<typeof envelopeSchema>;
