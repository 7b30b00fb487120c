#!/usr/bin/env node
import { main } from '../cli/main.ts';
import { createProgram } from '../cli/program.ts';
import { addRehearse } from './commands/rehearse.ts';
import { addRender } from './commands/render.ts';
import { addSandbox } from './commands/sandbox.ts';
import { addServe } from './commands/serve.ts';

// The SDK is bundled at a version that runs on Node 20, so its notice about later versions does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

await main(createProgram(process, [addRehearse, addServe, addSandbox, addRender]));
