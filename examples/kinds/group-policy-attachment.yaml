apiVersion: iam.aws.crossplane.io/v1beta1
kind: GroupPolicyAttachment
metadata:
  name: developers-read-artifacts
spec:
  forProvider:
    groupNameRef:
      name: developers
    policyArnRef:
      name: read-artifacts
