apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0dc2d3e4c0f9ebd18
    instanceType: t3.micro
    subnetIdRef:
      name: private-a
    securityGroupRefs:
      - name: web
    metadataOptions:
      httpTokens: required
    blockDeviceMappings:
      - deviceName: /dev/sdf
        ebs:
          volumeSize: 20
          volumeType: gp3
          encrypted: true
    tags:
      Name: web
