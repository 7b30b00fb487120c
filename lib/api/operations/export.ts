import { z } from 'zod';
import { exportOf } from '../../composition/export.ts';
import { operation } from '../operation.ts';
import { flag, manifestSchema } from '../schemas.ts';
import { listQuery, pageOf } from './list.ts';

export const exportSpecs = operation({
  name: 'export',
  summary: 'List authored specs with their external names',
  query: listQuery.extend({ withoutIds: flag.describe('Give the form that rebuilds an empty account.') }),
  answer: z.object({ items: z.array(manifestSchema), cursor: z.string().optional() }),
  refusals: { 404: 'There is no such kind.' },
  handle: (call, { withoutIds, ...query }) =>
    pageOf(call, query, (record) => exportOf(record, call.context.catalog, withoutIds !== 'true')),
});
