apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: FlowLog
metadata:
  name: rejected-traffic
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    trafficType: REJECT
    logGroupName: /vpc/main
    deliverLogsPermissionArnRef:
      name: app
