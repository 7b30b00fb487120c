import type { InstallationView } from '../../api/schemas.ts';
import type { ResourceView } from '../../engine/view.ts';
import { shortKey } from '../../model/key.ts';
import { Failure } from '../failure.ts';
import { type AddCommand, accepted, attemptEach, failOnRefusals } from '../session.ts';
import { keyOf, parseTargets } from '../targets.ts';

const VERBS = [
  { verb: 'pause', summary: 'stop changing resources in AWS, and whatever they compose' },
  { verb: 'resume', summary: 'reconcile paused resources again' },
] as const;

export const addPauseAndResume: AddCommand = (program, session) => {
  for (const { verb, summary } of VERBS) {
    program
      .command(verb)
      .description(summary)
      .argument('[resources...]', 'KIND/NAME ... or KIND NAME ...')
      .option('--all', `${verb} the whole installation`)
      .action(async (words: string[], { all }: { all?: true }) => {
        const { client, terminal, namespace } = session;
        if (all && (words.length > 0 || namespace)) {
          throw new Failure('--all is for the whole installation; give no name or namespace with it');
        }
        if (all) {
          const { name, message } = await client.call<InstallationView>(`${verb}Installation`);
          return terminal.print(message ?? `The installation ${name} is running.`);
        }
        const outcomes = await attemptEach(parseTargets(words, namespace), (target) =>
          client.call<ResourceView>(verb, { target }),
        );
        terminal.print(accepted(outcomes).map((resource) => `${shortKey(keyOf(resource))} ${verb}d`));
        failOnRefusals(outcomes, session);
      });
  }
};
