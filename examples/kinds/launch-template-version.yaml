apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: LaunchTemplateVersion
metadata:
  name: worker-large
spec:
  forProvider:
    region: us-east-1
    launchTemplateNameRef:
      name: worker
    sourceVersion: "1"
    versionDescription: For batch jobs
    launchTemplateData:
      instanceType: m5.large
