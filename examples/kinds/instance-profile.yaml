apiVersion: iam.aws.crossplane.io/v1alpha1
kind: InstanceProfile
metadata:
  name: app
spec:
  forProvider:
    roleRef:
      name: app
