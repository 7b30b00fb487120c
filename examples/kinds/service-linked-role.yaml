apiVersion: iam.aws.crossplane.io/v1alpha1
kind: ServiceLinkedRole
metadata:
  name: autoscaling-app
spec:
  forProvider:
    awsServiceName: autoscaling.amazonaws.com
    customSuffix: app
