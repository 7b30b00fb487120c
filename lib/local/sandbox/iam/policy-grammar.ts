import { isObject } from '../../../model/json.ts';
import { type AwsError, awsError } from '../core/errors.ts';
import type { Statement } from './entities.ts';
import { checkText } from './rules.ts';

export const malformed = (message = 'Syntax errors in policy.'): AwsError =>
  awsError('MalformedPolicyDocument', message);

export const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

/** IAM's size limits don't count white space. */
export const sizeOf = (document: string): number => document.replace(/\s/g, '').length;

const STATEMENT_MEMBERS = /^(Sid|Effect|Condition|(Not)?(Principal|Action|Resource))$/;
const OPERATOR = new RegExp(
  '^(For(AllValues|AnyValue):)?(Null|Bool|BinaryEquals|(Not)?IpAddress|(String|Arn)(Not)?(Equals|Like)|' +
    'String(Not)?EqualsIgnoreCase|(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?))(IfExists)?$',
);

export interface ParsedPolicy {
  version: string;
  id: string | undefined;
  statements: Statement[];
}

/** The grammar that all policies share. */
export function parsePolicy(document: string | undefined): ParsedPolicy {
  const text = checkText('policyDocument', document, 131_072, /^[\t\n\r -\u00FF]+$/);
  let policy: unknown;
  try {
    policy = JSON.parse(text);
  } catch {
    throw malformed();
  }
  if (!isObject(policy)) throw malformed();
  const { Version: version = '2008-10-17', Id: id, Statement, ...unknown } = policy;
  if (version !== '2008-10-17' && version !== '2012-10-17') throw malformed('The policy must contain a valid version.');
  const statements = listOf(Statement).map(checkStatement);
  if (Object.keys(unknown).length > 0 || statements.length === 0) throw malformed();
  if (id !== undefined && typeof id !== 'string') throw malformed();
  const sids = statements.map(({ Sid }) => Sid).filter(Boolean);
  if (new Set(sids).size < sids.length) throw malformed('Statement IDs (SID) in a single policy must be unique.');
  return { version, id, statements };
}

function checkStatement(statement: unknown): Statement {
  if (!isObject(statement) || !Object.keys(statement).every((key) => STATEMENT_MEMBERS.test(key))) throw malformed();
  const { Sid = '', Effect, Condition = {} } = statement;
  if (Effect !== 'Allow' && Effect !== 'Deny') throw malformed();
  if (typeof Sid !== 'string' || !/^[0-9A-Za-z]*$/.test(Sid)) {
    throw malformed('Statement IDs (SID) must be alpha-numeric. Check that your input satisfies [0-9A-Za-z]*');
  }
  const actions = eitherOf(statement, 'Action');
  if (actions.length === 0) throw malformed('Policy statement must contain actions.');
  if (!actions.every((action) => /^(\*|[\w-]+:[\w*?-]+)$/.test(action))) {
    throw malformed('Actions/Conditions must be prefaced by a vendor, e.g., iam, sdb, ec2, etc.');
  }
  if (!isObject(Condition)) throw malformed();
  for (const [operator, tests] of Object.entries(Condition)) {
    if (!OPERATOR.test(operator) || !isObject(tests)) throw malformed();
    if (Object.values(tests).some((values) => listOf(values).some((value) => typeof value === 'object'))) {
      throw malformed();
    }
  }
  return statement;
}

/** The values of `name` or of its negation, of which a statement can have only one. */
export function eitherOf(statement: Statement, name: 'Action' | 'Resource'): string[] {
  if (name in statement && `Not${name}` in statement) throw malformed();
  const values = listOf(statement[name] ?? statement[`Not${name}`]);
  if (!values.every((value) => typeof value === 'string')) throw malformed();
  return values;
}

/** For a managed or an inline policy, which IAM stores as it was written. */
export function checkPermissionsPolicy(document: string | undefined): ParsedPolicy {
  const policy = parsePolicy(document);
  for (const statement of policy.statements) {
    if (statement.Principal || statement.NotPrincipal)
      throw malformed('Policy document should not specify a principal.');
    const resources = eitherOf(statement, 'Resource');
    if (resources.length === 0) throw malformed('Policy statement must contain resources.');
    const bad = resources.find((resource) => resource !== '*' && !resource.startsWith('arn:'));
    if (bad !== undefined) throw malformed(`Resource ${bad} must be in ARN format or "*".`);
  }
  return policy;
}
