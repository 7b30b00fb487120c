import { existsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

if (!existsSync(process.env.TRUEUP_CORPUS ?? ''))
  throw new Error('Set TRUEUP_CORPUS to the folder of third-party manifests and events that these tests read.');

export default defineConfig({ test: { ...base.test, include: ['test/corpus/*.corpus.ts'] } });
