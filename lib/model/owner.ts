import { digest } from './digest.ts';
import type { Key } from './key.ts';

export const RESERVED_TAG_PREFIX = 'trueup.io/';
export const OWNER_TAG = `${RESERVED_TAG_PREFIX}owner`;
export const EXTERNAL_NAME = 'crossplane.io/external-name';
export const PAUSED = 'crossplane.io/paused';

/** Every role and policy of every installation is under this IAM path, and no installation may change anything there. */
export const OWN_PATH = '/trueup.io/';

/** Fits IAM tag values and secret names, and has no `/`, which ends it in an owner tag. */
export const INSTALLATION_NAME = /^[\w.=@+-]{1,160}$/;

const LONGEST_TAG_VALUE = 256;

/** Nothing in it is random, so the same manifests on an empty table find their resources again. */
export function ownerTagValue(installation: string, key: Key): string {
  const whole = `${installation}/${key}`;
  if (whole.length <= LONGEST_TAG_VALUE) return whole;
  const suffix = `=${digest(key)}`;
  return whole.slice(0, LONGEST_TAG_VALUE - suffix.length) + suffix;
}

export function installationOf(ownerTag: string): string {
  return ownerTag.split('/')[0] ?? '';
}
