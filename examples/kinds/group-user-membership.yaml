apiVersion: iam.aws.crossplane.io/v1beta1
kind: GroupUserMembership
metadata:
  name: deployer-in-developers
spec:
  forProvider:
    groupNameRef:
      name: developers
    userNameRef:
      name: deployer
