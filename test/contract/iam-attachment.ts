import type { IAMClient } from '@aws-sdk/client-iam';
import { fixture } from './fixture.ts';
import { halves, type IamKind, naming, needing } from './iam-samples.ts';

type End = [field: string, kind: IamKind];

/** The fixture of a link between two resources. `list` gives all that a holder is linked to. */
export function attachmentFixture(
  [holderField, holderKind]: End,
  [heldField, heldKind]: End,
  list: (iam: IAMClient, holder: string) => Promise<(string | undefined)[] | undefined>,
  detach: (iam: IAMClient, holder: string, held: string) => Promise<unknown>,
) {
  return fixture({
    needs: needing(`${holderKind}/first`, `${heldKind}/first`),
    spec: ({ id }) => ({ [holderField]: id(`${holderKind}/first`), [heldField]: id(`${heldKind}/first`) }),
    async read({ iam }, id) {
      const [holder, held] = halves(id);
      return (await list(iam, holder))?.includes(held) ? { holder, held } : undefined;
    },
    remove: ({ iam }, id) => detach(iam, ...halves(id)),
    fields: {
      [holderField]: naming<any>(holderKind, (link) => link.holder),
      [heldField]: naming<any>(heldKind, (link) => link.held),
    },
  });
}
