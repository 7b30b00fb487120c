import type { AttachedPermissionsBoundary, AttachedPolicy, PolicyDetail } from '@aws-sdk/client-iam';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import type { Identity } from './entities.ts';
import type { NamedResource } from './named.ts';
import { checkPermissionsPolicy, sizeOf } from './policy-grammar.ts';
import { existingPolicy, isAwsManaged } from './policy-lookup.ts';
import {
  checkName,
  checkQuota,
  deleteConflict,
  type IamPage,
  noSuchEntity,
  type Paging,
  page,
  urlEncode,
} from './rules.ts';

type More = IamPage<never>['more'];
type Inline = Identity['inline'][number];

export const attachedPolicy = (PolicyArn: string): AttachedPolicy => ({
  PolicyArn,
  PolicyName: PolicyArn.slice(PolicyArn.lastIndexOf('/') + 1),
});

export const inlinePolicy = ({ name, document }: Inline): Record<keyof PolicyDetail, string> => ({
  PolicyName: name,
  PolicyDocument: urlEncode(document),
});

export function boundaryOf({ boundary }: Identity): AttachedPermissionsBoundary | undefined {
  if (!boundary) return undefined;
  return { PermissionsBoundaryType: 'PermissionsBoundaryPolicy', PermissionsBoundaryArn: boundary };
}

export function checkBoundary(context: Context, arn: string | undefined): string | undefined {
  return arn === undefined ? undefined : existingPolicy(context, arn).data.arn;
}

export function checkNoPolicies({ attached, inline }: Identity): void {
  if (attached.length > 0) throw deleteConflict('Cannot delete entity, must detach all policies first.');
  if (inline.length > 0) throw deleteConflict('Cannot delete entity, must delete policies first.');
}

/** The attached policies, inline policies and boundary of one type of identity. */
export class Permissions<Data extends Identity> {
  readonly #resource: NamedResource<Data>;
  readonly #label: string;
  readonly #maxInlineSize: number;

  constructor(resource: NamedResource<Data>, label: 'User' | 'Group' | 'Role', maxInlineSize: number) {
    this.#resource = resource;
    this.#label = label;
    this.#maxInlineSize = maxInlineSize;
  }

  attach(context: Context, row: Row<Data>, policyArn: string | undefined): object {
    const { arn, path } = existingPolicy(context, policyArn).data;
    if (isAwsManaged(arn) && path === '/aws-service-role/') {
      throw awsError(
        'PolicyNotAttachable',
        `Cannot attach AWS reserved policy to an IAM ${this.#label.toLowerCase()}.`,
      );
    }
    const attached = [...new Set([...row.data.attached, arn])];
    checkQuota(`PoliciesPer${this.#label}`, 10, attached.length);
    return this.#update(context, row, { attached });
  }

  detach(context: Context, row: Row<Data>, policyArn = ''): object {
    if (!row.data.attached.includes(policyArn)) throw noSuchEntity(`Policy ${policyArn} was not found.`);
    return this.#update(context, row, { attached: row.data.attached.filter((arn) => arn !== policyArn) });
  }

  listAttached(
    context: Context,
    row: Row<Data>,
    input: Paging & { PathPrefix?: string | undefined },
  ): More & { AttachedPolicies: AttachedPolicy[] } {
    const { items, more } = page(context, input, () =>
      row.data.attached.filter((arn) => arn.includes(`:policy${input.PathPrefix ?? '/'}`)),
    );
    return { AttachedPolicies: items.map(attachedPolicy), ...more };
  }

  putInline(context: Context, row: Row<Data>, policyName: string | undefined, document = ''): object {
    const name = checkName('policyName', policyName);
    checkPermissionsPolicy(document);
    const inline = [...row.data.inline.filter((other) => !isNamed(other, name)), { name, document }];
    if (sizeOf(inline.map((policy) => policy.document).join('')) > this.#maxInlineSize) {
      const owner = `${this.#label.toLowerCase()} ${row.data.name}`;
      throw awsError('LimitExceeded', `Maximum policy size of ${this.#maxInlineSize} bytes exceeded for ${owner}`, 409);
    }
    return this.#update(context, row, { inline });
  }

  getInline(row: Row<Data>, name: string | undefined): Record<keyof PolicyDetail, string> {
    return inlinePolicy(this.#inline(row, name));
  }

  deleteInline(context: Context, row: Row<Data>, name: string | undefined): object {
    const policy = this.#inline(row, name);
    return this.#update(context, row, { inline: row.data.inline.filter((other) => other !== policy) });
  }

  listInline(context: Context, row: Row<Data>, input: Paging): More & { PolicyNames: string[] } {
    const { items, more } = page(context, input, () => row.data.inline.map(({ name }) => name).sort());
    return { PolicyNames: items, ...more };
  }

  putBoundary(context: Context, row: Row<Data>, arn: string | undefined): object {
    return this.#update(context, row, { boundary: checkBoundary(context, arn) });
  }

  deleteBoundary(context: Context, row: Row<Data>): object {
    if (!row.data.boundary) throw noSuchEntity(`${this.#label} ${row.data.name} has no permissions boundary.`);
    return this.#update(context, row, { boundary: undefined });
  }

  #inline(row: Row<Data>, name = ''): Inline {
    const policy = row.data.inline.find((other) => isNamed(other, name));
    if (!policy) throw noSuchEntity(`The ${this.#label.toLowerCase()} policy with name ${name} cannot be found.`);
    return policy;
  }

  #update(context: Context, row: Row<Data>, patch: Partial<Identity>): object {
    this.#resource.update(context, row.id, { ...row.data, ...patch });
    return {};
  }
}

const isNamed = (policy: Inline, name: string): boolean => policy.name.toLowerCase() === name.toLowerCase();
