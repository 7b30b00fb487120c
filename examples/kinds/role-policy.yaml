apiVersion: iam.aws.crossplane.io/v1beta1
kind: RolePolicy
metadata:
  name: publish-metrics
spec:
  forProvider:
    roleNameRef:
      name: app
    document:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Action: cloudwatch:PutMetricData
          Resource: "*"
