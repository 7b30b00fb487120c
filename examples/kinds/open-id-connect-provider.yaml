apiVersion: iam.aws.crossplane.io/v1beta1
kind: OpenIDConnectProvider
metadata:
  name: github-actions
spec:
  forProvider:
    url: https://token.actions.githubusercontent.com
    clientIDList:
      - sts.amazonaws.com
