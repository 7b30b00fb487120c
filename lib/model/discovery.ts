import type { JsonObject } from './json.ts';
import type { Tags } from './record.ts';

export type Discovery = {
  /** All, if left out. */
  kinds?: string[] | undefined;
  /** The installation's own, if left out. */
  region?: string | undefined;
  providerConfig?: string | undefined;
  /** A resource must have all of these. An empty value matches any. */
  tags?: Tags | undefined;
  vpcId?: string | undefined;
  manage?: boolean | undefined;
};

export type PlainManifest = { apiVersion: string; kind: string; metadata: JsonObject; spec: JsonObject };

/** `skipped` says, a line each, what was found or asked for and could not be written as a manifest. */
export type Discovered = { items: PlainManifest[]; skipped: string[] };
