import { readdirSync } from 'node:fs';
import { manifestsIn } from '../support/world.ts';

/** An example of each kind. Together they converge. */
export function examples(): any[] {
  return manifestsIn(...readdirSync('examples/kinds').map((file) => `examples/kinds/${file}`));
}

export const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};
export const EVERYTHING = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] };
