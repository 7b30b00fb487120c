apiVersion: iam.aws.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: deployer
spec:
  forProvider:
    userNameRef:
      name: deployer
  writeConnectionSecretToRef:
    name: deployer-key
    namespace: default
