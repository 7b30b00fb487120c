import type { Sample, Stage } from './fixture.ts';

export const allowing = (Action: string) =>
  JSON.stringify({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action, Resource: '*' }] });

export const trusting = (Service: string) =>
  JSON.stringify({
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' }],
  });

/** The first statement of a document as IAM returns it. */
export const statementIn = (document?: string) => [JSON.parse(decodeURIComponent(document!)).Statement].flat()[0];

const LEAST = {
  User: () => ({}),
  Group: () => ({}),
  Role: () => ({ assumeRolePolicyDocument: trusting('ec2.amazonaws.com') }),
  Policy: (name: string) => ({ name, document: allowing('s3:GetObject') }),
};
export type IamKind = keyof typeof LEAST;

/** Needs such as `Role/first`, each with the least spec of its kind. */
export const needing =
  (...needs: `${IamKind}/${string}`[]) =>
  ({ name }: Stage) =>
    Object.fromEntries(
      needs.map((need) => {
        const [kind, short] = need.split('/');
        return [need, LEAST[kind as IamKind](name(short!))];
      }),
    );

/** A field that names one resource of a kind, and then another. */
export const naming = <Seen>(kind: IamKind, read: Sample<Seen>['read']): Sample<Seen> => ({
  needs: needing(`${kind}/first`, `${kind}/second`),
  values: ({ id }) => [id(`${kind}/first`), id(`${kind}/second`)],
  read,
});

export const paths = {
  values: ['/staff/', '/robots/'],
  read: (seen: { Path?: string }) => seen.Path,
} satisfies Sample<any>;

export const documents = (read: Sample<any>['read']): Sample<any> => ({
  values: [allowing('s3:GetObject'), allowing('s3:PutObject')],
  shown: ['s3:GetObject', 's3:PutObject'],
  read: async (...given) => statementIn((await read(...given)) as string).Action,
});

/** The id of something that lives in a user, role or group. */
export function halves(id: string): [string, string] {
  const [holder, ...held] = id.split('/');
  return [holder!, held.join('/')];
}
