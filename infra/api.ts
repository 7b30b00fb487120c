import { ArnFormat, Stack } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import { HttpApi, HttpMethod, HttpStage, LogGroupLogDestination } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { type Grant as Access, arnSuffix, ROUTES } from '../lib/api/routes.ts';
import { namespaceName } from '../lib/model/reference.ts';
import { createLogGroup } from './functions.ts';

const ACCESS_LOG = {
  requestId: '$context.requestId',
  time: '$context.requestTime',
  caller: '$context.identity.userArn',
  address: '$context.identity.sourceIp',
  route: '$context.routeKey',
  path: '$context.path',
  status: '$context.status',
};

/** The HTTP API. It has no catch-all route, so every request is authorised by IAM for exactly one operation. */
export class Api extends Construct {
  readonly endpoint: string;
  readonly #api: HttpApi;
  readonly #stage: HttpStage;

  constructor(scope: Construct, id: string, handler: IFunction) {
    super(scope, id);
    const httpApi = new HttpApi(this, 'Http', {
      apiName: Stack.of(this).stackName,
      defaultAuthorizer: new HttpIamAuthorizer(),
      createDefaultStage: false,
    });
    // One permission for the whole API: one for each route would fill the function's policy.
    const integration = new HttpLambdaIntegration('Function', handler, { scopePermissionToRoute: false });
    for (const { method, path } of ROUTES) httpApi.addRoutes({ path, methods: [HttpMethod[method]], integration });
    this.#stage = new HttpStage(this, 'Stage', {
      httpApi,
      autoDeploy: true,
      accessLogSettings: {
        destination: new LogGroupLogDestination(createLogGroup(this, 'AccessLogs')),
        format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
      },
    });
    this.#api = httpApi;
    this.endpoint = httpApi.apiEndpoint;
  }

  grant(grantee: IGrantable, access: Access): Grant {
    const routes = ROUTES.filter((route) => route.grant === access);
    return this.#allow(
      grantee,
      routes.map((route) => arnSuffix(route)),
    );
  }

  grantNamespace(grantee: IGrantable, namespace: string, accesses: Access[]): Grant {
    // A "*" or a "/" in it would widen the grant.
    const [issue] = namespaceName.safeParse(namespace).error?.issues ?? [];
    if (issue) throw new Error(`The namespace ${JSON.stringify(namespace)} is not valid: ${issue.message}`);
    const routes = ROUTES.filter((route) => route.namespaced && accesses.includes(route.grant));
    return this.#allow(
      grantee,
      routes.map((route) => arnSuffix(route, namespace)),
    );
  }

  #allow(grantee: IGrantable, suffixes: string[]): Grant {
    const resourceArns = suffixes.map((suffix) =>
      Stack.of(this).formatArn({
        service: 'execute-api',
        resource: this.#api.apiId,
        resourceName: `${this.#stage.stageName}/${suffix}`,
        arnFormat: ArnFormat.SLASH_RESOURCE_NAME,
      }),
    );
    return Grant.addToPrincipal({ grantee, actions: ['execute-api:Invoke'], resourceArns });
  }
}
