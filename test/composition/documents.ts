import { type RenderInput, render } from '../../lib/composition/render/render.ts';
import { compositionSchema } from '../../lib/composition/schema/composition.ts';
import { formatPath, validate } from '../../lib/manifest/validate.ts';

export const base = (forProvider: any = {}) => ({
  apiVersion: 'ec2.aws.crossplane.io/v1beta1',
  kind: 'VPC',
  spec: { forProvider },
});

export const step = (name: string, input: any) => ({
  step: name,
  functionRef: { name: 'function-patch-and-transform' },
  input: { apiVersion: 'pt.fn.crossplane.io/v1beta1', kind: 'Resources', ...input },
});

export const composite = (spec: any = {}, metadata: any = {}) => ({
  apiVersion: 'example.org/v1',
  kind: 'XNetwork',
  metadata: { name: 'prod', uid: 'uid-1', ...metadata },
  spec,
});

/** Each problem as "path: message". */
export const lines = (result: any): string[] =>
  (result.problems ?? []).map(({ path, message }) => `${formatPath(path)}: ${message}`);

export const checkComposition = (spec: any) =>
  validate(compositionSchema, { compositeTypeRef: { apiVersion: 'example.org/v1', kind: 'XNetwork' }, ...spec });

export function composition(spec: any) {
  const result = checkComposition(spec);
  if ('problems' in result) throw new Error(lines(result).join('\n'));
  return result.value;
}

export const renderResources = (resources: any[], input: Partial<RenderInput> = {}): any =>
  render({ composite: composite(), composition: composition({ resources }), observed: {}, ...input });

/** Renders one child, and gives its forProvider or the failure. */
export function patched(patches: any[], spec: any, forProvider: any = {}) {
  const result = renderResources([{ name: 'vpc', base: base(forProvider), patches }], { composite: composite(spec) });
  return result.failure ?? result.children[0].manifest.spec.forProvider;
}
