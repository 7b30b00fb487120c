import type { STS } from '@aws-sdk/client-sts';
import { isObject } from '../../../model/json.ts';
import type { Actions, Context } from '../core/context.ts';
import { awsError, NotModelledError } from '../core/errors.ts';
import { issueCredentials } from '../core/identity.ts';
import { roles, type Statement, type Trust, users } from './entities.ts';
import { eitherOf, listOf } from './policy-grammar.ts';
import { checkRange, checkText } from './rules.ts';
import { awsPrincipals } from './trust.ts';

/** A request's condition keys, in lower case. */
type Facts = ReadonlyMap<string, string | undefined>;

/** The user behind a call, or the role behind its session. A caller that IAM doesn't hold is taken at its word. */
function callerOf(context: Context): { arn: string; userId: string; isSession: boolean } {
  const { principal, account } = context;
  const truth = { ...context, consistent: true };
  const [, roleName, sessionName] = /:assumed-role\/([^/]+)\/(.+)$/.exec(principal) ?? [];
  if (roleName === undefined) {
    const userId = principal.endsWith(':root') ? account : users.shownWithArn(truth, principal)?.data.uniqueId;
    return { arn: principal, userId: userId ?? 'AIDASANDBOX', isSession: false };
  }
  const role = roles.get(truth, roleName.toLowerCase())?.data;
  const arn = role?.arn ?? `arn:aws:iam::${account}:role/${roleName}`;
  return { arn, userId: `${role?.uniqueId ?? 'AROASANDBOX'}:${sessionName}`, isSession: true };
}

function isLike(pattern: string, text: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`).test(text);
}

function holds(operator: string, key: string, values: string[], facts: Facts): boolean {
  const [, type, not, comparison] = /^(String|Arn)(Not)?(Equals|Like)$/.exec(operator) ?? [];
  if (!type || !facts.has(key.toLowerCase())) throw new NotModelledError(`the trust condition ${operator} on ${key}`);
  const fact = facts.get(key.toLowerCase());
  const isExact = type === 'String' && comparison === 'Equals';
  return (fact !== undefined && values.some((value) => (isExact ? value === fact : isLike(value, fact)))) === !not;
}

function conditionsHold({ Condition }: Statement, facts: Facts): boolean {
  return Object.entries(isObject(Condition) ? Condition : {}).every(([operator, tests]) =>
    Object.entries(tests ?? {}).every(([key, values]) => holds(operator, key, listOf(values).map(String), facts)),
  );
}

/** Only the trust policy is evaluated: the sandbox doesn't judge a caller's own permissions. */
function trusts(context: Context, trust: Trust, action: string, facts: Facts): boolean {
  const names = ['*', context.principal, facts.get('aws:principalarn'), `arn:aws:iam::${context.account}:root`];
  const effects = trust.statements
    .filter((statement) => {
      const isNamed = eitherOf(statement, 'Action').some((pattern) =>
        isLike(pattern.toLowerCase(), action.toLowerCase()),
      );
      return isNamed === 'Action' in statement;
    })
    .filter((statement) => awsPrincipals(context, trust, statement).some((name) => names.includes(name)))
    .filter((statement) => conditionsHold(statement, facts))
    .map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

export const stsActions: Actions<STS> = {
  GetCallerIdentity: (_input, context) => ({
    Account: context.account,
    Arn: context.principal,
    UserId: callerOf(context).userId,
  }),

  AssumeRole(
    { RoleArn = '', RoleSessionName, ExternalId, DurationSeconds = 3600, Tags = [], SourceIdentity },
    context,
  ) {
    const sessionName = checkText('roleSessionName', RoleSessionName, 64, /^[\w+=,.@-]{2,}$/);
    if (ExternalId !== undefined) checkText('externalId', ExternalId, 1224, /^[\w+=,.@:/-]{2,}$/);
    checkRange('durationSeconds', DurationSeconds, 900, 43_200);
    const caller = callerOf(context);
    const facts: Facts = new Map([
      ['sts:externalid', ExternalId],
      ['sts:rolesessionname', sessionName],
      ['aws:principalarn', caller.arn],
      ['aws:principalaccount', context.account],
    ]);
    const denied = (action: string): Error =>
      awsError(
        'AccessDenied',
        `User: ${context.principal} is not authorized to perform: ${action} on resource: ${RoleArn}`,
        403,
      );

    const account = RoleArn.split(':')[4] ?? '';
    const role = roles.shownWithArn({ ...context, account }, RoleArn)?.data;
    if (!role) throw denied('sts:AssumeRole');
    for (const action of [
      'sts:AssumeRole',
      Tags.length > 0 && 'sts:TagSession',
      SourceIdentity && 'sts:SetSourceIdentity',
    ]) {
      if (action && !trusts(context, role.trust, action, facts)) throw denied(action);
    }
    if (DurationSeconds > (caller.isSession ? 3600 : role.maxSessionDuration)) {
      const limit = caller.isSession
        ? '1 hour session limit for roles assumed by role chaining'
        : 'MaxSessionDuration set for this role';
      throw awsError('ValidationError', `The requested DurationSeconds exceeds the ${limit}.`);
    }
    const principal = `arn:aws:sts::${account}:assumed-role/${role.name}/${sessionName}`;
    const Expiration = new Date(context.now + DurationSeconds * 1000);
    return {
      Credentials: { ...issueCredentials(context, { account, principal }), Expiration },
      AssumedRoleUser: { Arn: principal, AssumedRoleId: `${role.uniqueId}:${sessionName}` },
      SourceIdentity,
    };
  },
};
