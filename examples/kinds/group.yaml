apiVersion: iam.aws.crossplane.io/v1beta1
kind: Group
metadata:
  name: developers
spec:
  forProvider:
    path: /teams/
