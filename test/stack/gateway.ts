import type { IncomingMessage } from 'node:http';
import { type Principal, verdictOn } from './authorization.ts';
import { mayInvoke } from './lambda.ts';
import type { Rig } from './rig.ts';
import type { Reply } from './serve.ts';

/** Answers as the template's HTTP API would, to a request that `caller` signed. */
export async function answerAsGateway(
  rig: Rig,
  caller: Principal,
  request: IncomingMessage,
  body: string,
): Promise<Reply> {
  const { home } = rig;
  const { method } = request;
  const [rawPath, rawQueryString = ''] = request.url!.split(/\?(.*)/s);
  const route = home
    .all('ApiGatewayV2::Route')
    .find(({ props }) => new RegExp(`^${props.RouteKey.replace(/\{\w+\}/g, '[^/]+')}$`).test(`${method} ${rawPath}`));
  if (!route) return { status: 404, text: '{"message":"Not Found"}' };
  const { ApiId, RouteKey, AuthorizationType, Target } = route.props;
  const stage = home.all('ApiGatewayV2::Stage').find(({ props }) => props.ApiId === ApiId)!.props.StageName;
  const resource = `arn:aws:execute-api:${home.region}:${home.account}:${ApiId}/${stage}/${method}${rawPath}`;
  const signed = AuthorizationType === 'AWS_IAM';
  if (signed && (await verdictOn(caller, { action: 'execute-api:Invoke', resource })) !== 'Allowed')
    return { status: 403, text: '{"message":"Forbidden"}' };

  const { IntegrationUri, PayloadFormatVersion } = home.find(Target.split('/')[1])!.props;
  if (!mayInvoke(home, IntegrationUri, 'apigateway', resource))
    throw new Error(`${RouteKey} may not invoke its function`);
  const contentType = request.headers['content-type'] ?? '';
  // API Gateway encodes whatever it does not take for text.
  const isBase64Encoded = body !== '' && !/^(text\/|application\/json)/.test(contentType);
  const reply = await rig.functionAt(IntegrationUri).invoke({
    version: PayloadFormatVersion,
    routeKey: RouteKey,
    rawPath,
    rawQueryString,
    headers: request.headers,
    requestContext: {
      accountId: home.account,
      apiId: ApiId,
      authorizer: signed ? { iam: { accountId: home.account, userArn: caller.arn } } : undefined,
      domainName: new URL(home.outputs.Endpoint).host,
      http: { method, path: rawPath, protocol: 'HTTP/1.1', sourceIp: '192.0.2.1' },
      routeKey: RouteKey,
      stage,
    },
    body: body === '' ? undefined : Buffer.from(body).toString(isBase64Encoded ? 'base64' : 'utf8'),
    isBase64Encoded,
  });
  if (reply.statusCode >= 500) rig.faults.push(`${RouteKey}: ${reply.body}`);
  const text = Buffer.from(reply.body, reply.isBase64Encoded ? 'base64' : 'utf8').toString();
  return { status: reply.statusCode, text, headers: reply.headers };
}
