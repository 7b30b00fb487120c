import { isObject } from '../../../model/json.ts';
import type { Context } from '../core/context.ts';
import { roles, type Statement, type Trust, users } from './entities.ts';
import type { Named } from './named.ts';
import { eitherOf, listOf, malformed, parsePolicy, sizeOf } from './policy-grammar.ts';
import { checkQuota, urlEncode } from './rules.ts';

const ENTITY_ARN = /^arn:aws:iam::(\d{12}):(user|role)\//;

const VALID_PRINCIPALS = new Map([
  ['AWS', /^(\*|\d{12}|arn:aws:iam::\d{12}:(root|(user|role)\/.+)|arn:aws:sts::\d{12}:assumed-role\/[^/*]+\/[^/*]+)$/],
  ['Service', /^[a-z0-9.-]+\.amazonaws\.com$/],
  ['Federated', /^(arn:aws:iam::\d{12}:(oidc|saml)-provider\/.+|[a-z0-9.-]+\.com)$/],
]);

export function parseTrust(context: Context, document: string | undefined): Trust {
  const policy = parsePolicy(document);
  checkQuota('ACLSizePerRole', 2048, sizeOf(document ?? ''));
  const principalIds: Record<string, string> = {};
  for (const statement of policy.statements) {
    const prohibited = ['Resource', 'NotResource', 'NotPrincipal'].find((member) => member in statement);
    if (prohibited) throw malformed(`Has prohibited field ${prohibited}`);
    if (!eitherOf(statement, 'Action').every((action) => /^sts:/i.test(action))) {
      throw malformed('AssumeRole policy may only specify STS AssumeRole actions.');
    }
    for (const [type, name] of principalsOf(statement)) {
      const invalid = (): Error => malformed(`Invalid principal in policy: "${type}":"${name}"`);
      if (typeof name !== 'string' || !VALID_PRINCIPALS.get(type)?.test(name)) throw invalid();
      if (!ENTITY_ARN.test(name)) continue;
      const entity = entityAt(context, name);
      if (!entity) throw invalid();
      principalIds[name] = entity.uniqueId;
    }
  }
  return { ...policy, principalIds };
}

function principalsOf({ Principal }: Statement): [type: string, name: unknown][] {
  if (Principal === '*') throw malformed('AssumeRolepolicy contained an invalid principal: "STAR":"*".');
  const principals = Object.entries(isObject(Principal) ? Principal : {}).flatMap(([type, names]) =>
    listOf(names).map((name): [string, unknown] => [type, name]),
  );
  if (principals.length === 0) throw malformed('Missing required field Principal');
  return principals;
}

/** The user or role that has this ARN or, given a unique id, that had it. It may be in another account. */
function entityAt(context: Context, arn: string, uniqueId?: string): Named | undefined {
  const [, account = '', type] = ENTITY_ARN.exec(arn) ?? [];
  const resource = type === 'user' ? users : roles;
  const there = { ...context, account };
  return (uniqueId ? resource.shownWithId(there, uniqueId) : resource.shownWithArn(there, arn))?.data;
}

/** The AWS principals of a statement as they are now: a renamed one has its new ARN, a deleted one only its id. */
export function awsPrincipals(context: Context, trust: Trust, { Principal }: Statement): string[] {
  return listOf(isObject(Principal) ? Principal.AWS : undefined).map((given) => {
    const name = String(given);
    const uniqueId = trust.principalIds[name];
    if (uniqueId) return entityAt(context, name, uniqueId)?.arn ?? uniqueId;
    return /^\d{12}$/.test(name) ? `arn:aws:iam::${name}:root` : name;
  });
}

/** IAM writes a trust policy out anew. Reversing stands for an order that nobody can rely on. */
export function showTrust(context: Context, trust: Trust): string {
  const Statement = trust.statements.map((statement) => {
    const { Sid, Effect, Principal, Action, NotAction, Condition } = statement;
    const principals = { ...(isObject(Principal) && Principal), AWS: awsPrincipals(context, trust, statement) };
    return {
      Sid,
      Effect,
      Principal: respelt(principals),
      Action: respelt(Action),
      NotAction: respelt(NotAction),
      Condition: respelt(Condition),
    };
  });
  return urlEncode(JSON.stringify({ Version: trust.version, Id: trust.id, Statement }));
}

function respelt(value: unknown): unknown {
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value)
        .map(([key, member]) => [key, respelt(member)])
        .reverse(),
    );
  }
  const values = listOf(value).map(String).reverse();
  return values.length > 1 ? values : values[0];
}
