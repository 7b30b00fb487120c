apiVersion: iam.aws.crossplane.io/v1beta1
kind: UserPolicyAttachment
metadata:
  name: deployer-read-artifacts
spec:
  forProvider:
    userNameRef:
      name: deployer
    policyArnRef:
      name: read-artifacts
