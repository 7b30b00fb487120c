apiVersion: iam.aws.crossplane.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: app-read-artifacts
spec:
  forProvider:
    roleNameRef:
      name: app
    policyArnRef:
      name: read-artifacts
