apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: LaunchTemplate
metadata:
  name: worker
spec:
  forProvider:
    region: us-east-1
    launchTemplateName: worker
    launchTemplateData:
      imageID: ami-0dc2d3e4c0f9ebd18
      instanceType: t3.small
      metadataOptions:
        httpTokens: required
