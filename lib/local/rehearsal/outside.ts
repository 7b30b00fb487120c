import type { Catalog, Driver } from '../../engine/driver.ts';
import { type ManagedSpec, onlyObserves, permissionsOf } from '../../engine/managed/spec.ts';
import { formatKey, groupOf, type Key, shortKey } from '../../model/key.ts';
import { EXTERNAL_NAME } from '../../model/owner.ts';
import { HOME_ACCOUNT, type Sandbox } from '../sandbox/index.ts';

const IAM_ARN =
  /arn:aws:iam::(\d{12}):(role|user|policy|instance-profile)(\/(?:[\w+=,.@-]+\/)*)([\w+=,.@-]+)(?![\w+=,.@/*-])/g;

/** What no manifest can create, and the sandbox takes to exist. */
const GIVEN: [RegExp, string][] = [
  [/\bami-[0-9a-f]{8,17}\b/g, 'The image'],
  [/\bsnap-[0-9a-f]{8,17}\b/g, 'The snapshot'],
  [/\bpl-[0-9a-f]{8,17}\b/g, 'The prefix list'],
  [/arn:aws[\w-]*:iam::aws:policy\/[\w+=,.@/-]+/g, "AWS's own policy"],
  [/(?<="kmsKeyI[dD]":")[^"]+/g, 'The KMS key'],
  [/(?<="keyName":")[^"]+/g, 'The key pair'],
  [/arn:aws[\w-]*:elasticloadbalancing:[^"]+/g, 'The load balancer'],
  [/(?<="\w*(?:[lL]ogDestination|logGroupName)":")[^"]+/g, 'The log destination'],
];

export function givenIn(text: string): string[] {
  return GIVEN.flatMap(([pattern, what]) => (text.match(pattern) ?? []).map((name) => `${what} ${name} exists.`));
}

/** The account whose ARNs name something that the set declares, leaving aside the accounts that it only reaches by a role. */
export function inferAccount(
  texts: string[],
  declaredNames: Set<string>,
  memberAccounts: Set<string>,
): string | undefined {
  const arns = texts.flatMap((text) => [...text.matchAll(IAM_ARN)]);
  return arns.find(([, account = '', , , name = '']) => declaredNames.has(name) && !memberAccounts.has(account))?.[1];
}

export function accountsIn(text: string): string[] {
  return [...text.matchAll(IAM_ARN)].flatMap(([, account]) => account ?? []);
}

/** Makes the roles and users of other accounts that the manifests trust or assume, and says so. */
export async function createForeignPrincipals(
  sandbox: Sandbox,
  texts: string[],
  isDeclared: (account: string, name: string) => boolean,
): Promise<string[]> {
  const arns = new Map(texts.flatMap((text) => [...text.matchAll(IAM_ARN)]).map((match) => [match[0], match]));
  const trust = JSON.stringify({
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Principal: { AWS: '*' }, Action: ['sts:AssumeRole', 'sts:TagSession'] }],
  });
  const assumptions: string[] = [];
  for (const [arn, account = '', type, Path, name = ''] of arns.values()) {
    if (account === HOME_ACCOUNT || isDeclared(account, name) || (type !== 'role' && type !== 'user')) continue;
    const creation =
      type === 'role'
        ? sandbox.call('iam', 'CreateRole', { RoleName: name, Path, AssumeRolePolicyDocument: trust }, { account })
        : sandbox.call('iam', 'CreateUser', { UserName: name, Path }, { account });
    // One that IAM would refuse is left for the resource that names it to report.
    assumptions.push(
      ...(await creation.then(
        () => [`${arn} exists, in another account.`],
        () => [],
      )),
    );
  }
  return assumptions;
}

/** The resources that the set never creates, with their ids. */
export type Outsiders = Map<Key, string | undefined>;

/**
 * A catalog in which what is only observed is built as a stand-in, and nothing is kept or protected from the teardown.
 * It works where specs are admitted, so it covers composed resources too.
 */
export function withStandIns(catalog: Catalog, assumptions: Set<string>, outsiders: Outsiders): Catalog {
  const standIn = (driver: Driver): Driver => ({
    ...driver,
    async admit(manifest, source, context) {
      const asWritten = await driver.admit(manifest, source, context);
      if (!('spec' in asWritten)) return asWritten;
      const { managementPolicies: _, deletionPolicy: __, ...managed } = asWritten.spec as ManagedSpec;
      const forProvider = {
        ...managed.forProvider,
        ...(managed.forProvider?.disableAPITermination ? { disableAPITermination: false } : {}),
      };
      const spec = { ...managed, forProvider };
      if (permissionsOf(asWritten.spec).create) return { spec };
      const { metadata } = manifest;
      const key = formatKey({ ...metadata, kind: manifest.kind, group: groupOf(manifest.apiVersion) });
      const { [EXTERNAL_NAME]: id, ...annotations } = metadata.annotations ?? {};
      assumptions.add(
        `${shortKey(key)}${id && id !== metadata.name ? ` (${id})` : ''} exists: it is ${onlyObserves(permissionsOf(asWritten.spec)) ? 'only observed' : 'never created'}.`,
      );
      const built = await driver.admit(
        { ...manifest, spec, metadata: { ...metadata, annotations } },
        undefined,
        context,
      );
      outsiders.set(key, id);
      if (!('spec' in built)) return asWritten;
      if (!context.catalog.kinds.get(manifest.kind)?.idOf) metadata.annotations = annotations;
      return built;
    },
  });
  const drivers = new Map(catalog.drivers);
  for (const { type } of catalog.kinds.values()) {
    const driver = drivers.get(type);
    if (driver) drivers.set(type, standIn(driver));
  }
  return { ...catalog, drivers };
}
