import { App } from 'aws-cdk-lib';
import { bundleFunctions } from '../scripts/bundle-functions.ts';
import { createStack } from './stack.ts';

await bundleFunctions();
createStack(new App(), { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION });
