apiVersion: iam.aws.crossplane.io/v1beta1
kind: User
metadata:
  name: deployer
spec:
  forProvider:
    path: /automation/
    tags:
      team: platform
