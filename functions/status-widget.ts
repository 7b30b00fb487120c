import { renderOverview } from '../lib/api/overview.ts';
import { store } from './runtime/table.ts';

const DOCUMENTATION = "Lists each of trueup's resources that is not clean, with the reason. It takes no parameters.";

/** CloudWatch sends `describe` when it wants a custom widget's documentation. */
export async function handler({ describe }: { describe?: boolean }): Promise<string> {
  return describe ? DOCUMENTATION : renderOverview({ store });
}
