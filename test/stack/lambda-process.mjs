// Loads one bundle as Lambda's runtime would, and runs one invocation for each message.
import { randomUUID } from 'node:crypto';
import { pathToFileURL } from 'node:url';

const [folder, handlerName] = process.argv.slice(2);
const [file, exported] = handlerName.split('.');
const handler = (await import(pathToFileURL(`${folder}/${file}.mjs`).href))[exported];

process.on('message', async (event) => {
  const context = { awsRequestId: randomUUID(), functionName: process.env.AWS_LAMBDA_FUNCTION_NAME };
  try {
    process.send({ result: await handler(event, context) });
  } catch (error) {
    process.send({ error: String(error?.stack ?? error) });
  }
});
process.on('disconnect', () => process.exit());
process.send('ready');
