import { compositionRecipe } from './composition-scenario.ts';
import { kindRecipes } from './kind-scenarios.ts';

export const recipes = [...(await kindRecipes()), compositionRecipe];

/** `npm run test:soak` sets this. */
export const soaking = process.env.TRUEUP_SOAK === 'true';
